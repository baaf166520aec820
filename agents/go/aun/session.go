package aun

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	firstRetry   = 20 * time.Millisecond
	longestRetry = 2 * time.Second
)

// A session keeps one account connected. Only its first attempt may fail for good.
type session struct {
	gateway string
	options Options
	account *account

	current   atomic.Pointer[connection]
	connected chan struct{} // Closed when the first attempt succeeds.
	ended     chan struct{}
	err       error // Why the first attempt failed; set before ended is closed.
	cancel    context.CancelFunc
}

func startSession(ctx context.Context, gateway string, options Options, account *account) *session {
	s := &session{gateway: gateway, options: options, account: account}
	s.connected, s.ended = make(chan struct{}), make(chan struct{})
	ctx, s.cancel = context.WithCancel(ctx)
	go s.run(ctx)
	return s
}

// end returns once the connection is closed. A nil session has nothing to end.
func (s *session) end() {
	if s != nil {
		s.cancel()
		<-s.ended
	}
}

func (s *session) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *session) run(ctx context.Context) {
	defer close(s.ended)
	defer s.cancel()
	if s.err = s.connect(ctx); s.err != nil {
		return
	}
	close(s.connected)
	for ctx.Err() == nil {
		current := s.current.Load()
		select {
		case <-current.ended:
		case <-ctx.Done():
		}
		s.current.Store(nil)
		current.close()
		s.reconnect(ctx)
	}
	if last := s.current.Swap(nil); last != nil {
		last.close()
	}
}

// reconnect returns when it has succeeded, or when the session is ended.
func (s *session) reconnect(ctx context.Context) {
	for delay := firstRetry; ; delay = min(2*delay, longestRetry) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		if s.connect(ctx) == nil {
			return
		}
	}
}

func (s *session) connect(ctx context.Context) error {
	c, err := dial(ctx, s.gateway, func(c *connection, name string, params Object) {
		s.account.onEvent(ctx, c, s.options, name, params)
	})
	if err != nil {
		return err
	}
	if err := s.account.authenticate(ctx, c, s.options); err != nil {
		c.close()
		return err
	}
	s.current.Store(c)
	go s.account.catchUp(ctx, c)
	if s.options.BackgroundSync {
		go s.account.delivery.fetchBacklog(ctx, c)
	}
	return nil
}
