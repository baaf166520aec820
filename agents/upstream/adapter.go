// readproof's adapter for AUN's SDK for Go.

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	aun "github.com/modelunion/aun-sdk-core/go"
	"github.com/modelunion/aun-sdk-core/go/keystore"
)

var hello = object{
	"protocol":       1,
	"sdk":            object{"name": "aun-sdk-core/go", "version": aun.Version},
	"profiles":       []string{"aun"},
	"integers":       "int64",
	"ordered_events": false, // The SDK hands each event to a goroutine of its own.
	"features":       []string{"auto_reconnect", "handler_calls", "encryption", "registration", "short_connections"},
}

var readStateEvents = []string{"message.read_changed", "group.read_changed", "read_state_sync"}

type adapter struct {
	opening *request
	client  *aun.AUNClient
	stores  []*aun.AIDStore
}

func (a *adapter) open(r *request) (any, error) {
	a.opening = r
	identity, err := a.load(r)
	if err != nil {
		return nil, err
	}
	a.client = aun.NewAUNClient(identity)
	return object{"device_id": identity.DeviceID}, nil
}

func (a *adapter) switchIdentity(r *request) (any, error) {
	if err := a.client.Close(); err != nil {
		return nil, err
	}
	identity, err := a.load(r)
	if err != nil {
		return nil, err
	}
	return object{"device_id": identity.DeviceID}, a.client.LoadIdentity(identity)
}

func (a *adapter) load(r *request) (*aun.AID, error) {
	root := filepath.Join(r.Folder, "root.pem")
	if err := a.prepare(r, root); err != nil {
		return nil, fmt.Errorf("%w: the SDK's folder could not be prepared: %v", errAdapter, err)
	}
	verify, given := true, r.Identity
	store := aun.NewAIDStore(r.Folder, "readproof", aun.AIDStoreOptions{
		SlotID: a.opening.Options.Slot, RootCaPath: root, VerifySSL: &verify, Debug: a.opening.Debug,
	})
	a.stores = append(a.stores, store)
	var err error
	if given.PrivateKeyPEM == "" {
		err = failure(store.Register(context.Background(), given.AID))
	} else {
		err = failure(store.ImportGroupIdentity(given.AID, aun.AIDStoreImportGroupIdentityOptions{
			PrivateKeyPEM: given.PrivateKeyPEM, PublicKeyDerB64: given.PublicKeyDERB64, CertPEM: given.CertPEM,
		}))
	}
	if err != nil {
		return nil, err
	}
	loaded := store.Load(given.AID)
	return loaded.Data.AID, failure(loaded)
}

// prepare writes the device id and the gateways into the SDK's folder, because it has no option for either.
func (a *adapter) prepare(r *request, root string) error {
	if err := errors.Join(
		os.MkdirAll(r.Folder, 0o700),
		os.WriteFile(root, []byte(a.opening.Endpoint.RootCAPEM), 0o600),
		os.WriteFile(filepath.Join(r.Folder, ".device_id"), []byte(r.DeviceID), 0o600),
	); err != nil {
		return err
	}
	metadata, err := keystore.NewLocalTokenStore(r.Folder, nil, "")
	if err != nil {
		return err
	}
	defer metadata.Close()
	for aid, url := range a.opening.Endpoint.Gateways {
		if err := metadata.SetMetadataValue(aid, "gateway_url", url); err != nil {
			return err
		}
	}
	return nil
}

func failure[Data any](result aun.Result[Data]) error {
	if result.Ok {
		return nil
	}
	return fmt.Errorf("%s: %s", result.Error.Code, result.Error.Message)
}

func (a *adapter) connect(*request) (any, error) {
	// Keep this cancel: it is how the cases see whether the catch-up outlives the call (AUN-SYNC-13).
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	reconnect := true
	return nil, a.client.Connect(ctx, aun.ConnectionOptions{
		AutoReconnect:  &reconnect,
		BackgroundSync: a.opening.Options.BackgroundSync,
		ConnectionKind: a.opening.Options.Connection,
		RetryMaxDelay:  time.Second,
	})
}

func (a *adapter) disconnect(*request) (any, error) {
	return nil, a.client.Disconnect()
}

func (a *adapter) close(*request) (_ any, err error) {
	if a.client != nil { // A device is closed even if it failed to open.
		err = a.client.Close()
	}
	for _, store := range a.stores {
		store.Close()
	}
	return nil, err
}

// facade finds a method by its name, so that this file also compiles with releases that lack some.
func (a *adapter) facade(method string) reflect.Value {
	message, group := reflect.ValueOf(a.client.Message()), reflect.ValueOf(a.client.Group())
	return map[string]reflect.Value{
		"message.read":       message.MethodByName("Read"),
		"message.read_state": message.MethodByName("ReadState"),
		"message.send":       message.MethodByName("Send"),
		"message.history":    message.MethodByName("History"),
		"group.read":         group.MethodByName("Read"),
		"group.read_state":   group.MethodByName("ReadState"),
		"group.send":         group.MethodByName("Send"),
		"group.history":      group.MethodByName("History"),
		"group.create":       group.MethodByName("Create"),
		"group.add_member":   group.MethodByName("AddMember"),
	}[method]
}

func (a *adapter) call(r *request) (any, error) {
	found := a.facade(r.Method)
	if !found.IsValid() {
		return nil, fmt.Errorf("the SDK has no facade for %s: %w", r.Method, errUnimplemented)
	}
	method, fits := found.Interface().(func(context.Context, object) (any, error))
	if !fits {
		return nil, fmt.Errorf("%w: the facade for %s is a %s", errAdapter, r.Method, found.Type())
	}
	return method(context.Background(), r.Params)
}

func (a *adapter) subscribe(event string, handler func(data any)) (unsubscribe func(), err error) {
	// The SDK accepts any event's name, so only its facades show whether it has read state.
	if slices.Contains(readStateEvents, event) && !a.facade("message.read_state").IsValid() {
		return nil, fmt.Errorf("the SDK has no read state, and so no %s: %w", event, errUnimplemented)
	}
	return a.client.On(event, handler).Unsubscribe, nil
}

// errorCode is the code of an SDK's error. Each of its many error types embeds one struct with that field.
func errorCode(err error) any {
	for ; err != nil; err = errors.Unwrap(err) {
		if value := reflect.Indirect(reflect.ValueOf(err)); value.Kind() == reflect.Struct {
			if code := value.FieldByName("Code"); code.CanInt() {
				return code.Int()
			}
		}
	}
	return nil
}
