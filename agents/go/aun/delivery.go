package aun

import (
	"context"
	"maps"
	"sync"
)

// delivery fetches and acknowledges messages. Read state never touches these cursors.
// A fetch that fails is simply dropped: the next push, or the next connection, takes it up again.
type delivery struct {
	emit func(event string, data Object)

	oneAtATime sync.Mutex
	cursors    map[source]int64
}

// A source is a peer's AID or a group's id.
type source struct {
	service service
	name    string
}

func (s source) params(more Object) Object {
	params := Object{"cursor_scope": "peer", "sender_aid": s.name}
	if s.service == groupService {
		params = Object{"group_id": s.name}
	}
	maps.Copy(params, more)
	return params
}

func (d *delivery) fetchBacklog(ctx context.Context, c *connection) {
	pending, err := c.call(ctx, "message.peers", Object{"filter": "pending"})
	if err != nil {
		return
	}
	for _, peer := range objects(pending["peers"]) {
		d.fetch(ctx, c, source{messageService, text(peer["sender_aid"])})
	}
}

func (d *delivery) fetch(ctx context.Context, c *connection, from source) {
	d.oneAtATime.Lock()
	defer d.oneAtATime.Unlock()
	for more := true; more; {
		page, err := c.call(ctx, from.service.method("v2.pull"), from.params(Object{"after_seq": d.cursors[from]}))
		if err != nil {
			return
		}
		more, _ = page["has_more"].(bool)
		d.cursors[from], _ = page["next_after_seq"].(int64)
		messages := objects(messagesIn(page))
		for _, message := range messages {
			if from.service == groupService {
				d.emit("group.message_created", from.params(message))
			} else {
				d.emit("message.received", message)
			}
		}
		if len(messages) > 0 {
			ack := from.params(Object{"up_to_seq": d.cursors[from]})
			if _, err := c.call(ctx, from.service.method("v2.ack"), ack); err != nil {
				return
			}
		}
	}
}

// messagesIn gives an encrypted message, which this client cannot open, a nil payload.
func messagesIn(page Object) []any {
	messages := []any{}
	for _, row := range objects(page["messages"]) {
		plaintext, _ := row["legacy_v1"].(Object)
		messages = append(messages, Object{
			"message_id": row["message_id"],
			"seq":        row["seq"],
			"from":       row["from_aid"],
			"payload":    plaintext["payload"],
		})
	}
	return messages
}
