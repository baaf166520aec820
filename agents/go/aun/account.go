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
	token    string // Only the session's one connection attempt at a time touches it.
	retired  atomic.Bool
}

func newAccount(identity Identity, events *dispatcher) *account {
	a := &account{identity: identity, memory: newReadState(identity.AID), events: events}
	a.delivery.emit, a.delivery.cursors = a.emit, map[source]int64{}
	return a
}

func (a *account) emit(event string, data Object) {
	a.events.emit(queuedEvent{event, data, func() bool { return !a.retired.Load() }})
}

func (a *account) authenticate(ctx context.Context, c *connection, options Options) (err error) {
	if a.token == "" {
		if a.token, err = a.identity.logIn(ctx, c); err != nil {
			return err
		}
	}
	params := Object{
		"nonce":  c.nonce,
		"auth":   Object{"method": "kite_token", "token": a.token},
		"device": Object{"id": a.identity.DeviceID, "type": "sdk"},
		"client": Object{"slot_id": options.Slot},
	}
	if options.ShortLived {
		params["options"] = Object{"kind": "short"}
	}
	_, err = c.call(ctx, "auth.connect", params)
	if errors.As(err, new(*Error)) {
		a.token = "" // It may have expired.
	}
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
		for _, state := range objects(result["states"]) {
			keys = append(keys, q.service.key(state))
		}
	}
	// Read only now: an event may have overtaken an answer while the round went on.
	states := a.memory.furthest(keys)
	a.emit("read_state_sync", Object{"owner_aid": a.identity.AID, "states": states, "errors": failures})
}

// onEvent runs on the connection's reading goroutine, so it must not wait for a call.
func (a *account) onEvent(ctx context.Context, c *connection, options Options, name string, params Object) {
	switch {
	case name == "message.read_changed" && a.memory.noteEvent(messageService, params),
		name == "group.read_changed" && a.memory.noteEvent(groupService, params):
		a.emit(name, params)
	case name == "peer.v2.message_received" && options.BackgroundSync:
		go a.delivery.fetch(ctx, c, source{messageService, text(params["from_aid"])})
	case name == "group.v2.message_created" && options.BackgroundSync:
		go a.delivery.fetch(ctx, c, source{groupService, text(params["group_id"])})
	}
}
