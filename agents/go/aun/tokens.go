package aun

import (
	"cmp"
	"context"
	"time"
)

const (
	defaultTokenSeconds = 3600
	renewalMargin       = time.Minute
)

// tokens belong to one identity. Only its session's goroutine touches them.
type tokens struct {
	access, refresh string
	renewAt         time.Time
}

func (t *tokens) renewIfDue(ctx context.Context, c *connection, identity Identity, options Options) (err error) {
	if t.access != "" && time.Now().Before(t.renewAt) {
		return nil
	}
	var grant Object
	if t.refresh != "" {
		// A refresh token works once. A refusal is an error, or a result with no token.
		grant, _ = c.call(ctx, "auth.refresh_token", Object{"refresh_token": t.refresh})
		t.refresh = ""
	}
	if text(grant["access_token"]) == "" {
		if grant, err = identity.logIn(ctx, c, options); err != nil {
			return err
		}
	}
	lifetime := time.Duration(cmp.Or(integer(grant["expires_in"]), defaultTokenSeconds)) * time.Second
	t.access, t.refresh = cmp.Or(text(grant["access_token"]), text(grant["token"])), text(grant["refresh_token"])
	t.renewAt = time.Now().Add(lifetime - renewalMargin)
	return nil
}

func (t *tokens) discard(withRefreshToken bool) {
	t.access = ""
	if withRefreshToken {
		t.refresh = ""
	}
}
