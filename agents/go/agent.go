// Command agent speaks readproof's control protocol: JSON lines on stdio.
// adapter.go maps the operations onto the SDK.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"sync"

	"example.com/agent/stdout"
)

type object = map[string]any

type request struct {
	ID       int64
	Op       string
	Device   string
	Folder   string
	DeviceID string `json:"device_id"`
	Identity struct {
		AID             string
		PrivateKeyPEM   string `json:"private_key_pem"`
		PublicKeyDERB64 string `json:"public_key_der_b64"`
		CertPEM         string `json:"cert_pem"`
	}
	Endpoint struct {
		Gateway   string
		Gateways  map[string]string
		RootCAPEM string `json:"root_ca_pem"`
	}
	Options struct {
		Slot           string
		BackgroundSync bool `json:"background_sync"`
		Connection     string
		HeartbeatMS    int64 `json:"heartbeat_ms"`
		MaxRetryMS     int64 `json:"max_retry_ms"`
	}
	Debug     bool // Whether to turn on the SDK's debug log.
	Event     string
	Handler   string
	Behaviour string
	Inside    string
	Method    string
	Params    object
}

var (
	errUnimplemented = errors.New("not implemented")
	// The adapter wraps errAdapter in its own errors. Any other counts as the SDK's refusal, and a
	// panic ends the agent.
	errAdapter = errors.New("the adapter failed")
)

var (
	control = json.NewEncoder(os.NewFile(stdout.Descriptor, "control"))
	writing sync.Mutex
)

func write(message object) {
	writing.Lock()
	defer writing.Unlock()
	if err := control.Encode(message); err != nil {
		log.Fatal(err)
	}
}

func reply(r *request, result any, err error) {
	if err == nil {
		write(object{"id": r.ID, "result": result})
		return
	}
	kind := "sdk"
	if errors.Is(err, errUnimplemented) {
		kind = "unimplemented"
	} else if errors.Is(err, errAdapter) {
		kind = "adapter"
	}
	write(object{"id": r.ID, "error": object{"kind": kind, "message": err.Error(), "code": errorCode(err)}})
}

// A device holds what is the same for every SDK: subscriptions and their test behaviours.
type device struct {
	adapter  adapter
	handlers map[string]handler
	inside   sync.Map // By handler, the operation that its next run performs.
}

type handler struct{ unsubscribe, release func() }

// isMarker reports whether the harness sent the event for its own use.
func isMarker(data any) bool {
	text, _ := json.Marshal(data)
	return bytes.Contains(text, []byte("readproof:marker:"))
}

func (d *device) subscribe(r *request) error {
	released := make(chan struct{})
	unsubscribe, err := d.adapter.subscribe(r.Event, func(data any) {
		write(object{"device": r.Device, "handler": r.Handler, "data": data})
		if _, found := d.inside.Load(r.Handler); found && !isMarker(data) {
			if perform, found := d.inside.LoadAndDelete(r.Handler); found {
				perform.(func())()
			}
		}
		switch r.Behaviour {
		case "throw":
			panic("this handler fails on purpose")
		case "block":
			<-released
		}
	})
	if err == nil {
		d.handlers[r.Handler] = handler{unsubscribe, sync.OnceFunc(func() { close(released) })}
	}
	return err
}

// begin answers what cannot wait at once, and so in order. The rest overlaps, a goroutine each.
func (d *device) begin(r *request) {
	overlap := func(operation func(*request) (any, error)) {
		perform := func() {
			result, err := operation(r)
			reply(r, result, err)
		}
		if r.Inside == "" {
			go perform()
		} else {
			d.inside.Store(r.Inside, perform)
		}
	}
	switch r.Op {
	case "subscribe":
		reply(r, nil, d.subscribe(r))
	case "unsubscribe", "release":
		reply(r, nil, d.changeHandler(r))
	case "open":
		overlap(d.adapter.open)
	case "switch":
		overlap(d.adapter.switchIdentity)
	case "connect":
		overlap(d.adapter.connect)
	case "disconnect":
		overlap(d.adapter.disconnect)
	case "call":
		overlap(d.adapter.call)
	case "close":
		for _, h := range d.handlers {
			h.release()
		}
		overlap(d.adapter.close)
	default:
		reply(r, nil, fmt.Errorf("%s: %w", r.Op, errUnimplemented))
	}
}

func (d *device) changeHandler(r *request) error {
	h, found := d.handlers[r.Handler]
	switch {
	case !found:
		return fmt.Errorf("%w: unknown handler %q", errAdapter, r.Handler)
	case r.Op == "release":
		h.release()
	default:
		h.unsubscribe()
	}
	return nil
}

func serve(devices map[string]*device, r *request) {
	if r.Debug {
		slog.SetLogLoggerLevel(slog.LevelDebug)
	}
	if r.Op == "open" {
		devices[r.Device] = &device{handlers: map[string]handler{}}
	}
	switch d := devices[r.Device]; {
	case r.Op == "hello":
		reply(r, hello, nil)
	case r.Op == "ping":
		reply(r, nil, nil)
	case d != nil:
		d.begin(r)
	case r.Device == "":
		reply(r, nil, fmt.Errorf("%s: %w", r.Op, errUnimplemented))
	default:
		reply(r, nil, fmt.Errorf("%w: unknown device %q", errAdapter, r.Device))
	}
	if r.Op == "close" {
		delete(devices, r.Device)
	}
}

func main() {
	devices := map[string]*device{}
	requests := json.NewDecoder(os.Stdin)
	requests.UseNumber() // A float64 would round the params' large integers.
	for {
		var r request
		if err := requests.Decode(&r); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		serve(devices, &r)
	}
}
