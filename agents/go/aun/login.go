package aun

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
)

// Identity is an AID on one device. The key is P-256, in PKCS #8.
type Identity struct {
	AID           string
	DeviceID      string
	PrivateKeyPEM string
	CertPEM       string
}

// Register makes a key, and has the gateway certify it for a new AID.
func Register(ctx context.Context, gateway, aid, deviceID string) (Identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Identity{}, err
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	public, publicErr := x509.MarshalPKIXPublicKey(key.Public())
	if err := errors.Join(privateErr, publicErr); err != nil {
		return Identity{}, err
	}
	c, err := dial(ctx, gateway, func(*connection, string, Object) {})
	if err != nil {
		return Identity{}, err
	}
	defer c.close()
	created, err := c.call(ctx, "auth.create_aid", Object{
		"aid": aid, "public_key": base64.StdEncoding.EncodeToString(public), "curve": "P-256",
	})
	if err != nil {
		return Identity{}, err
	}
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return Identity{aid, deviceID, string(keyPEM), text(created["cert"])}, nil
}

// logIn has the server prove who it is, and then trades the identity's certificate for tokens.
func (identity Identity) logIn(ctx context.Context, c *connection, options Options) (Object, error) {
	random := make([]byte, 16)
	if _, err := rand.Read(random); err != nil {
		return nil, err
	}
	random[6], random[8] = random[6]&0x0f|0x40, random[8]&0x3f|0x80 // A UUID of version 4.
	nonce := fmt.Sprintf("%x-%x-%x-%x-%x", random[:4], random[4:6], random[6:8], random[8:10], random[10:])
	challenge, err := c.call(ctx, "auth.aid_login1", Object{
		"aid": identity.AID, "cert": identity.CertPEM, "client_nonce": nonce,
	})
	if err != nil {
		return nil, err
	}
	err = options.verifyServer(ctx, text(challenge["auth_cert"]), nonce, text(challenge["client_nonce_signature"]))
	if err != nil {
		return nil, fmt.Errorf("the server did not prove its identity: %w", err)
	}
	now := time.Now().Unix()
	signature, err := identity.sign(fmt.Sprintf("%s:%d", text(challenge["nonce"]), now))
	if err != nil {
		return nil, err
	}
	return c.call(ctx, "auth.aid_login2", Object{
		"aid":         identity.AID,
		"cert":        identity.CertPEM,
		"request_id":  challenge["request_id"],
		"nonce":       challenge["nonce"],
		"client_time": now,
		"signature":   signature,
	})
}

// signed returns the params with the client_signature that a gateway may demand for a change of membership.
func (identity Identity) signed(method string, params Object) (Object, error) {
	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical) // It sorts a map's keys.
	encoder.SetEscapeHTML(false)
	params = copyObject(params)
	if err := encoder.Encode(params); err != nil {
		return nil, err
	}
	cert, _ := pem.Decode([]byte(identity.CertPEM))
	if cert == nil {
		return nil, errors.New("the certificate is not PEM")
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(bytes.TrimSpace(canonical.Bytes())))
	now := fmt.Sprint(time.Now().Unix())
	signature, err := identity.sign(fmt.Sprintf("%s|%s|%s|%s", method, identity.AID, now, digest))
	params["client_signature"] = Object{
		"aid":              identity.AID,
		"cert_fingerprint": fmt.Sprintf("sha256:%x", sha256.Sum256(cert.Bytes)),
		"timestamp":        now,
		"params_hash":      digest,
		"signature":        signature,
	}
	return params, err
}

func (identity Identity) sign(message string) (string, error) {
	block, _ := pem.Decode([]byte(identity.PrivateKeyPEM))
	if block == nil {
		return "", errors.New("the private key is not PEM")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return "", err
	}
	key, ok := parsed.(*ecdsa.PrivateKey)
	if !ok {
		return "", errors.New("the private key is not ECDSA")
	}
	digest := sha256.Sum256([]byte(message))
	signature, err := ecdsa.SignASN1(rand.Reader, key, digest[:])
	return base64.StdEncoding.EncodeToString(signature), err
}
