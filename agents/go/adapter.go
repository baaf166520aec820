// The AUN adapter: it calls the SDK's public API and reports what came back. To test your SDK, edit this.

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/agent/aun"
)

var hello = object{
	"protocol":       1,
	"sdk":            object{"name": "readproof-sample-go", "version": "1"},
	"profiles":       []string{"aun"},
	"integers":       "int64",
	"ordered_events": true,
	"features":       []string{"auto_reconnect", "handler_calls", "heartbeat", "registration", "retry_delay", "short_connections"},
}

type adapter struct {
	gateway string
	client  *aun.Client
}

func (a *adapter) open(r *request) (any, error) {
	a.gateway = r.Endpoint.Gateway
	identity, err := a.identity(r)
	if err != nil {
		return nil, err
	}
	a.client = aun.NewClient(identity, aun.Options{
		Gateway:        a.gateway,
		RootCAPEM:      r.Endpoint.RootCAPEM,
		Slot:           r.Options.Slot,
		BackgroundSync: r.Options.BackgroundSync,
		ShortLived:     r.Options.Connection == "short",
		Heartbeat:      time.Duration(r.Options.HeartbeatMS) * time.Millisecond,
		LongestRetry:   time.Duration(r.Options.MaxRetryMS) * time.Millisecond,
	})
	return object{"device_id": a.client.Identity().DeviceID}, nil
}

func (a *adapter) identity(r *request) (aun.Identity, error) {
	given := r.Identity
	if given.PrivateKeyPEM == "" {
		return aun.Register(context.Background(), a.gateway, given.AID, r.DeviceID)
	}
	return aun.Identity{
		AID: given.AID, DeviceID: r.DeviceID, PrivateKeyPEM: given.PrivateKeyPEM, CertPEM: given.CertPEM,
	}, nil
}

func (a *adapter) switchIdentity(r *request) (any, error) {
	identity, err := a.identity(r)
	if err != nil {
		return nil, err
	}
	a.client.SwitchIdentity(identity)
	return object{"device_id": a.client.Identity().DeviceID}, nil
}

func (a *adapter) connect(*request) (any, error) {
	// Keep this cancel: it is how the cases see whether the catch-up outlives the call (AUN-SYNC-13).
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return nil, a.client.Connect(ctx)
}

func (a *adapter) disconnect(*request) (any, error) {
	a.client.Disconnect()
	return nil, nil
}

func (a *adapter) close(*request) (any, error) {
	if a.client != nil { // A device is closed even if it failed to open.
		a.client.Close()
	}
	return nil, nil
}

func (a *adapter) call(r *request) (any, error) {
	method, found := map[string]func(context.Context, object) (object, error){
		"message.read":       a.client.Message.Read,
		"message.read_state": a.client.Message.ReadState,
		"message.send":       a.client.Message.Send,
		"message.recall":     a.client.Message.Recall,
		"message.history":    a.client.Message.History,
		"group.read":         a.client.Group.Read,
		"group.read_state":   a.client.Group.ReadState,
		"group.send":         a.client.Group.Send,
		"group.recall":       a.client.Group.Recall,
		"group.history":      a.client.Group.History,
		"group.create":       a.client.Group.Create,
		"group.add_member":   a.client.Group.AddMember,
	}[r.Method]
	if !found {
		return nil, fmt.Errorf("%s: %w", r.Method, errUnimplemented)
	}
	return method(context.Background(), r.Params)
}

func (a *adapter) subscribe(event string, handler func(data any)) (unsubscribe func(), err error) {
	return a.client.On(event, func(data aun.Object) { handler(data) }), nil
}

// errorCode is the server's code for a refusal, and nil for any other error.
func errorCode(err error) any {
	var refusal *aun.Error
	if errors.As(err, &refusal) {
		return refusal.Code
	}
	return nil
}
