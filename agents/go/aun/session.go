package aun

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	firstRetry         = 20 * time.Millisecond
	stableTime         = time.Second
	connectTime        = 30 * time.Second
	shortestAnswerTime = 500 * time.Millisecond
)

// A session keeps one account connected. Only its first attempt may fail for good.
type session struct {
	options Options
	account *account

	current   atomic.Pointer[connection]
	connected chan struct{} // Closed when the first attempt succeeds.
	ended     chan struct{}
	err       error // Why the first attempt failed; set before ended is closed.
	cancel    context.CancelFunc
	retry     time.Duration // The wait before the next attempt to reconnect.
}

func startSession(ctx context.Context, options Options, account *account) *session {
	s := &session{options: options, account: account, retry: firstRetry}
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
	if s.err = s.connect(ctx, connectTime); s.err != nil {
		return
	}
	close(s.connected)
	for ctx.Err() == nil {
		current, openedAt := s.current.Load(), time.Now()
		s.keepAlive(ctx, current)
		// A connection that is lost soon after it opened counts as another failed attempt.
		if time.Since(openedAt) > stableTime {
			s.retry = firstRetry
		}
		s.current.Store(nil)
		current.close()
		s.reconnect(ctx)
	}
	if last := s.current.Swap(nil); last != nil {
		last.close()
	}
}

// answerTime is how long a heartbeat or a reconnect may take before the socket counts as dead.
func (s *session) answerTime() time.Duration {
	return max(s.options.Heartbeat, shortestAnswerTime)
}

// keepAlive returns when the connection is lost or silent, or when the session is ended.
// Any answer to a heartbeat will do, a refusal too.
func (s *session) keepAlive(ctx context.Context, c *connection) {
	for {
		select {
		case <-c.ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(s.options.Heartbeat):
		}
		bounded, cancel := context.WithTimeout(ctx, s.answerTime())
		_, err := c.call(bounded, "meta.ping", nil)
		if err == nil {
			err = s.account.tokens.renewIfDue(bounded, c, s.account.identity, s.options)
		}
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			c.socket.Close()
		}
	}
}

// reconnect returns when it has succeeded, or when the session is ended.
func (s *session) reconnect(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.retry):
		}
		s.retry = min(2*s.retry, s.options.LongestRetry)
		if s.connect(ctx, s.answerTime()) == nil {
			return
		}
	}
}

func (s *session) connect(ctx context.Context, limit time.Duration) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	c, err := s.open(bounded, func(c *connection, name string, params Object) {
		s.account.onEvent(ctx, c, s.options, name, params)
	})
	if err != nil {
		return err
	}
	s.current.Store(c)
	go s.account.catchUp(ctx, c)
	if s.options.BackgroundSync {
		go s.account.delivery.fetchFromPeers(ctx, c)
		go s.account.delivery.fetchFromGroups(ctx, c)
	}
	return nil
}

// open replaces a refused token by a refresh, and then by a login. Each try needs a new challenge.
func (s *session) open(ctx context.Context, onEvent eventHandler) (*connection, error) {
	for refusals := 0; ; refusals++ {
		c, err := dial(ctx, s.options.Gateway, onEvent)
		if err != nil {
			return nil, err
		}
		if err = s.account.authenticate(ctx, c, s.options); err == nil {
			return c, nil
		}
		c.socket.Close()
		isRefused := s.account.tokens.access != "" && hasCode(err, codeTokenRefused, codeAuthFailed, codeTokenExpired)
		if refusals == 2 || !isRefused {
			return nil, err
		}
		s.account.tokens.discard(refusals == 1)
	}
}
