// Package aun is a small AUN client that meets every read-state requirement.
// It is readproof's sample, not an upstream SDK.
//
// It has no end-to-end encryption, volatile messages, revocation checks or storage: use it for
// tests only.
package aun

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// Options are how a client connects.
type Options struct {
	Gateway        string
	RootCAPEM      string // The roots that must vouch for the server.
	Slot           string // Tells one device's connections apart.
	BackgroundSync bool   // Fetch messages as they arrive.
	ShortLived     bool
	Heartbeat      time.Duration // 30 seconds if zero.
	LongestRetry   time.Duration // The longest wait between attempts to reconnect; a second if zero.
}

// Client is safe for concurrent use.
type Client struct {
	Message Facade
	Group   GroupFacade

	options Options
	events  dispatcher

	mu      sync.Mutex
	account *account
	session *session // From Connect until Disconnect.
}

// NewClient returns a client that is not yet connected.
func NewClient(identity Identity, options Options) *Client {
	options.Heartbeat = cmp.Or(options.Heartbeat, 30*time.Second)
	options.LongestRetry = cmp.Or(options.LongestRetry, time.Second)
	// A short connection is for calls alone. Messages are left to the device's long one.
	options.BackgroundSync = options.BackgroundSync && !options.ShortLived
	c := &Client{options: options}
	c.Message, c.Group = Facade{c, messageService}, GroupFacade{Facade{c, groupService}}
	c.account = newAccount(identity, &c.events)
	return c
}

// Identity is who the client is now.
func (c *Client) Identity() Identity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.account.identity
}

// On subscribes to an event. Handlers run one at a time, in the order of the events.
func (c *Client) On(event string, handler Handler) (unsubscribe func()) {
	return c.events.subscribe(event, handler)
}

// Connect returns once authenticated; "read_state_sync" says when the catch-up is done.
// ctx bounds this call only. The catch-up and any reconnects go on until Disconnect.
func (c *Client) Connect(ctx context.Context) error {
	c.mu.Lock()
	if c.session != nil && !c.session.hasEnded() {
		c.mu.Unlock()
		return errors.New("already connected")
	}
	s := startSession(context.WithoutCancel(ctx), c.options, c.account)
	c.session = s
	c.mu.Unlock()

	select {
	case <-s.connected:
		return nil
	case <-s.ended:
		return s.err
	case <-ctx.Done():
		s.end()
		return ctx.Err()
	}
}

// Disconnect keeps subscriptions, positions and queries for the next Connect.
func (c *Client) Disconnect() {
	c.mu.Lock()
	s := c.session
	c.mu.Unlock()
	s.end()
}

// SwitchIdentity leaves the client disconnected. Subscriptions stay; all else is forgotten.
func (c *Client) SwitchIdentity(identity Identity) {
	c.mu.Lock()
	s := c.session
	if s != nil {
		s.cancel() // Otherwise a message that the retired account drops could still be acknowledged.
	}
	c.account.retired.Store(true)
	c.account, c.session = newAccount(identity, &c.events), nil
	c.mu.Unlock()
	s.end()
}

// Close disconnects and ends all subscriptions.
func (c *Client) Close() {
	c.SwitchIdentity(c.Identity()) // This drops queued events, and leaves their messages on the server.
	c.events.close()
}

// online returns the connection with its account, which is where a late result belongs
// whoever is current by then.
func (c *Client) online() (*account, *connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		if current := c.session.current.Load(); current != nil {
			return c.account, current, nil
		}
	}
	return nil, nil, ErrNotConnected
}
