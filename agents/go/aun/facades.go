package aun

import (
	"context"
	"errors"
	"maps"
)

// Facade is the calls that P2P and groups share.
// Params go out as given, explicit nils too: the server decides what is valid.
type Facade struct {
	client  *Client
	service service
}

// GroupFacade adds the calls that only groups have.
type GroupFacade struct{ Facade }

// Read reports how far this device has read, for one topic or for each of "states".
func (f Facade) Read(ctx context.Context, params Object) (Object, error) {
	account, c, err := f.client.online()
	if err != nil {
		return nil, err
	}
	params = copyObject(params) // It may be read after a cancelled call has returned.
	return c.callAndNote(ctx, f.service.method("read"), params, func(Object) {
		account.memory.noteReport(f.service, params)
	})
}

// ReadState asks for the positions that the AID's devices share.
func (f Facade) ReadState(ctx context.Context, filters Object) (Object, error) {
	account, c, err := f.client.online()
	if err != nil {
		return nil, err
	}
	return account.ask(ctx, c, query{f.service, copyObject(filters)})
}

// Send sends a plaintext message.
func (f Facade) Send(ctx context.Context, params Object) (Object, error) {
	if params["encrypt"] == true {
		return nil, errors.New("this client sends plaintext only")
	}
	params = maps.Clone(params)
	delete(params, "encrypt")
	return f.call(ctx, "send", params)
}

// Recall takes sent messages back.
func (f Facade) Recall(ctx context.Context, params Object) (Object, error) {
	return f.call(ctx, "recall", params)
}

// History returns a page of earlier messages.
func (f Facade) History(ctx context.Context, params Object) (Object, error) {
	if params["sender_aid"] != nil {
		params = maps.Clone(params)
		params["cursor_scope"] = "peer"
	}
	page, err := f.call(ctx, "history", params)
	if err == nil {
		page["messages"] = messagesIn(page)
	}
	return page, err
}

// Create makes a group that the caller owns.
func (g GroupFacade) Create(ctx context.Context, params Object) (Object, error) {
	return g.call(ctx, "create", params)
}

// AddMember adds an AID to a group.
func (g GroupFacade) AddMember(ctx context.Context, params Object) (Object, error) {
	params, err := g.client.Identity().signed("group.add_member", params)
	if err != nil {
		return nil, err
	}
	return g.call(ctx, "add_member", params)
}

func (f Facade) call(ctx context.Context, name string, params Object) (Object, error) {
	_, c, err := f.client.online()
	if err != nil {
		return nil, err
	}
	return c.call(ctx, f.service.method(name), params)
}
