package aun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const closingTime = time.Second

// The server's error codes that the client acts on.
const (
	codeTokenRefused  = 4001
	codeAuthFailed    = -32001
	codeTokenExpired  = -32005
	codeInternalError = -32603
)

var (
	ErrNotConnected   = errors.New("not connected")
	ErrConnectionLost = errors.New("the connection was lost")
)

// Error is a refusal by the server.
type Error struct {
	Code    int64  `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

func hasCode(err error, codes ...int64) bool {
	var refusal *Error
	return errors.As(err, &refusal) && slices.Contains(codes, refusal.Code)
}

type frame struct {
	ID     any    `json:"id"`
	Method string `json:"method"`
	Params any    `json:"params"`
	Result any    `json:"result"`
	Error  *Error `json:"error"`
}

// A connection is JSON-RPC over one WebSocket.
type connection struct {
	socket *websocket.Conn
	nonce  string
	ended  chan struct{}

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int64
	waiting map[int64]func(frame)
}

type eventHandler func(c *connection, name string, params Object)

// dial returns once the gateway has sent its challenge. The connection outlives ctx.
func dial(ctx context.Context, gateway string, onEvent eventHandler) (*connection, error) {
	var dialer websocket.Dialer // Unlike the default one, it uses no proxy.
	socket, _, err := dialer.DialContext(ctx, gateway, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the gateway: %w", err)
	}
	c := &connection{socket: socket, ended: make(chan struct{}), waiting: map[int64]func(frame){}}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	challenge, err := c.nextFrame()
	stop()
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("the gateway sent no challenge: %w", err)
	}
	params, _ := challenge.Params.(Object)
	c.nonce = text(params["nonce"])
	go c.read(onEvent)
	return c, nil
}

// nextFrame fails only if the socket does. A frame that cannot be read counts as an empty one.
func (c *connection) nextFrame() (f frame, err error) {
	_, message, err := c.socket.ReadMessage()
	if err != nil {
		return f, err
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.UseNumber() // A float64 would round orders beyond 2^53.
	if decoder.Decode(&f) != nil {
		return frame{}, nil
	}
	f.ID, f.Params, f.Result = deepCopy(f.ID), deepCopy(f.Params), deepCopy(f.Result)
	return f, nil
}

func (c *connection) read(onEvent eventHandler) {
	defer close(c.ended)
	defer c.socket.Close()
	for {
		f, err := c.nextFrame()
		if err != nil {
			return
		}
		if params, ok := f.Params.(Object); ok && f.Method != "" {
			onEvent(c, strings.TrimPrefix(f.Method, "event/"), params)
		} else if id, ok := f.ID.(int64); ok && f.Method == "" {
			if settle := c.stopWaiting(id); settle != nil {
				settle(f)
			}
		}
	}
}

func (c *connection) call(ctx context.Context, method string, params Object) (Object, error) {
	return c.callAndNote(ctx, method, params, func(Object) {})
}

// callAndNote has the reading goroutine show note the result, so that no later event overtakes it.
func (c *connection) callAndNote(
	ctx context.Context, method string, params Object, note func(result Object),
) (Object, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	slog.Debug("calling " + method)
	if params == nil {
		params = Object{}
	}
	answered := make(chan frame, 1)
	id := c.startWaiting(func(response frame) {
		if result, ok := response.Result.(Object); ok && response.Error == nil {
			note(result)
		}
		answered <- response
		if response.Error != nil && response.Error.Code == codeTokenExpired && !strings.HasPrefix(method, "auth.") {
			c.socket.Close() // Only a new session can present a new token.
		}
	})
	defer c.stopWaiting(id)
	if err := c.send(Object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}); err != nil {
		return nil, err
	}
	select {
	case response := <-answered:
		return response.outcome()
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.ended:
		if len(answered) > 0 {
			return (<-answered).outcome()
		}
		return nil, ErrConnectionLost
	}
}

func (f frame) outcome() (Object, error) {
	if f.Error != nil {
		return nil, f.Error
	}
	result, ok := f.Result.(Object)
	if !ok {
		return nil, fmt.Errorf("the result is not an object: %v", f.Result)
	}
	return result, nil
}

func (c *connection) send(request Object) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.socket.WriteMessage(websocket.TextMessage, encoded); err != nil {
		return fmt.Errorf("%w: %w", ErrConnectionLost, err)
	}
	return nil
}

func (c *connection) startWaiting(settle func(frame)) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = settle
	return c.lastID
}

func (c *connection) stopWaiting(id int64) func(frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	settle := c.waiting[id]
	delete(c.waiting, id)
	return settle
}

// close gives the gateway a moment to answer the closing handshake, and returns once reading has ended.
func (c *connection) close() {
	deadline := time.AfterFunc(closingTime, func() { c.socket.Close() })
	defer deadline.Stop()
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	if c.socket.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(closingTime)) != nil {
		c.socket.Close()
	}
	<-c.ended
}
