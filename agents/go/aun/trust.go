package aun

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Unlike the default client, this one uses no proxy.
var httpClient = http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// verifyServer checks that a server which the trusted roots vouch for has signed the text.
func (o Options) verifyServer(ctx context.Context, certPEM, text, signature string) error {
	block, _ := pem.Decode([]byte(certPEM))
	if block == nil {
		return errors.New("the certificate is not PEM")
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return err
	}
	if err := o.verifyChain(ctx, certificate); err != nil {
		return err
	}
	algorithm := x509.ECDSAWithSHA256
	if key, ok := certificate.PublicKey.(*ecdsa.PublicKey); ok && key.Curve == elliptic.P384() {
		algorithm = x509.ECDSAWithSHA384
	}
	der, err := base64.StdEncoding.DecodeString(signature)
	if err != nil {
		return err
	}
	return certificate.CheckSignature(algorithm, []byte(text), der)
}

// verifyChain asks the gateway for its CAs, unless a root signed the certificate directly.
func (o Options) verifyChain(ctx context.Context, certificate *x509.Certificate) error {
	trusted := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	trusted.Roots.AppendCertsFromPEM([]byte(o.RootCAPEM))
	if _, err := certificate.Verify(trusted); err == nil {
		return nil
	}
	chain, err := o.fetchChain(ctx)
	if err != nil {
		return err
	}
	trusted.Intermediates.AppendCertsFromPEM(chain)
	_, err = certificate.Verify(trusted)
	return err
}

func (o Options) fetchChain(ctx context.Context) ([]byte, error) {
	address, err := url.Parse(strings.Replace(o.Gateway, "ws", "http", 1))
	if err != nil {
		return nil, err
	}
	address.Path = "/pki/chain"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
