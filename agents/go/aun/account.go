package aun

import (
	"context"
	"errors"
	"sync/atomic"
)

// An account is all that belongs to one identity. A change of identity retires it for a new one,
// so nothing that began before the change can reach what comes after.
type account struct {
	identity Identity
	memory   *readState
	delivery delivery
	events   *dispatcher
	tokens   tokens
	retired  atomic.Bool
}

func newAccount(identity Identity, events *dispatcher) *account {
	a := &account{identity: identity, memory: newReadState(identity.AID), events: events}
	a.delivery = delivery{emit: a.emit, drain: events.drain}
	return a
}

func (a *account) emit(event string, data Object) {
	a.events.emit(queuedEvent{name: event, data: data, stillValid: func() bool { return !a.retired.Load() }})
}

func (a *account) authenticate(ctx context.Context, c *connection, options Options) error {
	if err := a.tokens.renewIfDue(ctx, c, a.identity, options); err != nil {
		return err
	}
	kind := "long"
	if options.ShortLived {
		kind = "short"
	}
	_, err := c.call(ctx, "auth.connect", Object{
		"nonce":    c.nonce,
		"auth":     Object{"method": "kite_token", "token": a.tokens.access},
		"protocol": Object{"min": "1.0", "max": "1.0"},
		"device":   Object{"id": a.identity.DeviceID, "type": "sdk"},
		"client":   Object{"slot_id": options.Slot},
		"options":  Object{"kind": kind},
		// A server admits to its groups only clients that declare group_e2ee.
		"capabilities": Object{"p2p_peer_pull_v1": true, "group_e2ee": true},
	})
	return err
}

func (a *account) ask(ctx context.Context, c *connection, q query) (Object, error) {
	return c.callAndNote(ctx, q.service.method("read_state"), q.filters, func(result Object) {
		a.memory.noteQuery(q, result)
	})
}

// catchUp reruns the registered queries. A round that loses its connection is left to the next one.
func (a *account) catchUp(ctx context.Context, c *connection) {
	keys, failures := []key{}, []any{}
	for _, q := range a.memory.queriesToRerun() {
		result, err := a.ask(ctx, c, q)
		if ctx.Err() != nil || errors.Is(err, ErrConnectionLost) {
			return
		}
		if err != nil {
			failures = append(failures, Object{
				"method": q.service.method("read_state"), "params": q.filters, "error": err.Error(),
			})
		}
		for _, state := range statesIn(result) {
			keys = append(keys, q.service.key(state))
		}
	}
	// The states are read last, because an event may have overtaken an answer during the round.
	states := a.memory.furthest(keys)
	a.emit("read_state_sync", Object{"owner_aid": a.identity.AID, "states": states, "errors": failures})
}

// onEvent runs on the connection's reading goroutine, so it must not wait for a call.
func (a *account) onEvent(ctx context.Context, c *connection, options Options, name string, params Object) {
	switch {
	case name == "message.read_changed" && a.memory.noteEvent(messageService, params),
		name == "group.read_changed" && a.memory.noteEvent(groupService, params):
		a.emit(name, params)
	case !options.BackgroundSync:
	case name == "message.received", name == "peer.v2.message_received":
		go a.delivery.onPeerNotice(ctx, c, params)
	case name == "group.message_created", name == "group.v2.message_created", name == "group.message_recalled":
		go a.delivery.fetchFromGroup(ctx, c, params)
	}
}
