package aun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"
)

var retryMilliseconds = []time.Duration{20, 100, 500, 2000, 10000}

// delivery fetches and acknowledges messages. Read state never touches these cursors.
//
// A notice is only a reason to pull, so a lost, repeated or early one cannot reorder or repeat a message.
// What fails here is taken up by the next notice or the next connection.
type delivery struct {
	emit  func(event string, data Object)
	drain func() <-chan struct{}

	cursors  sync.Map // A *cursor for each source.
	recalled sync.Map // The recalls that the application has heard of.
}

// A source is a peer's AID or a group's id.
type source struct {
	service service
	name    string
}

// A cursor is locked while its source is fetched, so that a stuck source holds up no other.
type cursor struct {
	sync.Mutex
	fetched, acknowledged int64
	isKnown               bool // False until the server has said how far this device acknowledged earlier.
}

func (s source) params(more Object) Object {
	params := Object{"cursor_scope": "peer", "sender_aid": s.name}
	if s.service == groupService {
		params = Object{"group_id": s.name}
	}
	maps.Copy(params, more)
	return params
}

// onPeerNotice asks who has written if a hint names no sender, or the sender has no cursor yet.
func (d *delivery) onPeerNotice(ctx context.Context, c *connection, notice Object) {
	from := source{messageService, senderOf(notice)}
	if _, found := d.cursors.Load(from); found {
		d.fetch(ctx, c, from, nil)
	} else {
		d.fetchFromPeers(ctx, c)
	}
}

func (d *delivery) fetchFromPeers(ctx context.Context, c *connection) {
	pending, _ := callWithRetries(ctx, c, "message.peers", Object{"filter": "pending"})
	for _, peer := range objects(pending["peers"]) {
		start := integer(cmp.Or(peer["initial_after_seq"], peer["server_ack_seq"]))
		first := &cursor{fetched: start, acknowledged: start, isKnown: true}
		go d.fetch(ctx, c, source{messageService, text(peer["sender_aid"])}, first)
	}
}

func (d *delivery) fetchFromGroups(ctx context.Context, c *connection) {
	mine, _ := callWithRetries(ctx, c, "group.list_my", Object{"size": 200})
	for _, group := range objects(mine["items"]) {
		go d.fetchFromGroup(ctx, c, group)
	}
}

func (d *delivery) fetchFromGroup(ctx context.Context, c *connection, group Object) {
	d.fetch(ctx, c, source{groupService, cmp.Or(text(group["group_aid"]), text(group["group_id"]))}, nil)
}

// fetch starts at first if the source has no cursor yet.
func (d *delivery) fetch(ctx context.Context, c *connection, from source, first *cursor) {
	stored, _ := d.cursors.LoadOrStore(from, cmp.Or(first, &cursor{}))
	at := stored.(*cursor)
	at.Lock()
	defer at.Unlock()
	for d.fetchPage(ctx, c, from, at) {
	}
}

// fetchPage reports whether another page may follow.
func (d *delivery) fetchPage(ctx context.Context, c *connection, from source, at *cursor) bool {
	after := at.fetched
	page, err := callWithRetries(ctx, c, from.service.method("v2.pull"), from.params(Object{"after_seq": after}))
	if err != nil {
		return false
	}
	if !at.isKnown {
		onServer, _ := page["cursor"].(Object)
		start := integer(onServer["current_seq"])
		at.fetched, at.acknowledged, at.isKnown = start, start, true
	}
	for _, message := range objects(messagesIn(page)) {
		if integer(message["seq"]) <= at.fetched {
			continue
		}
		at.fetched = integer(message["seq"])
		d.announce(from, message)
	}
	at.fetched = max(at.fetched, integer(page["next_after_seq"]))
	// A group's page need not have has_more. Then only an empty one ends the backlog.
	return d.acknowledge(ctx, c, from, at) == nil && at.fetched > after && page["has_more"] != false
}

// announce tells the application of a message, or once of a recall, which leaves two tombstones.
func (d *delivery) announce(from source, message Object) {
	event, recall := "message.received", "message.recalled"
	if from.service == groupService {
		event, recall = "group.message_created", "group.message_recalled"
	}
	if payload, _ := message["payload"].(Object); payload["type"] == recall {
		if _, isKnown := d.recalled.LoadOrStore(fmt.Sprint(from, payload["message_ids"]), true); isKnown {
			return
		}
		event, message = recall, payload
	}
	if from.service == groupService {
		message = from.params(message)
	}
	d.emit(event, message)
}

func (d *delivery) acknowledge(ctx context.Context, c *connection, from source, at *cursor) error {
	if at.fetched <= at.acknowledged {
		return nil
	}
	select {
	case <-d.drain(): // A message that no handler has seen must stay on the server.
	case <-c.ended:
		return ErrConnectionLost
	}
	_, err := callWithRetries(ctx, c, from.service.method("v2.ack"), from.params(Object{"up_to_seq": at.fetched}))
	if err == nil {
		at.acknowledged = at.fetched
	}
	return err
}

// callWithRetries tries again while the server fails, or says that its list of peers is not ready.
func callWithRetries(ctx context.Context, c *connection, method string, params Object) (Object, error) {
	for _, delay := range retryMilliseconds {
		result, err := c.call(ctx, method, params)
		if !hasCode(err, codeInternalError) && result["catalog_ready"] != false {
			return result, err
		}
		select {
		case <-time.After(delay * time.Millisecond):
		case <-c.ended:
		}
	}
	return c.call(ctx, method, params)
}

func senderOf(message Object) string {
	return cmp.Or(text(message["from_aid"]), text(message["sender_aid"]), text(message["from"]))
}

// messagesIn gives an encrypted message, which this client cannot open, a nil payload.
// It leaves out volatile messages, which have no seq.
func messagesIn(page Object) []any {
	messages := []any{}
	for _, row := range objects(page["messages"]) {
		content, isNested := row["legacy_v1"].(Object)
		if !isNested {
			content = row
		}
		if integer(row["seq"]) > 0 {
			messages = append(messages, Object{
				"message_id": row["message_id"],
				"seq":        row["seq"],
				"from":       senderOf(row),
				"payload":    content["payload"],
			})
		}
	}
	return messages
}
