package aun

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
)

const unknownOrder = 0

// A service is the first part of a method's name.
type service string

const (
	messageService service = "message"
	groupService   service = "group"
)

func (s service) method(name string) string { return string(s) + "." + name }

func (s service) scope() string {
	if s == groupService {
		return "group"
	}
	return "p2p"
}

type key struct {
	service        service
	groupID, topic string
}

func (s service) key(state Object) key {
	if s == groupService {
		return key{s, text(state["group_id"]), text(state["topic_key"])}
	}
	return key{s, "", text(state["topic_key"])}
}

func (k key) filters() Object {
	if k.service == groupService {
		return Object{"group_id": k.groupID, "topic_key": k.topic}
	}
	return Object{"topic_key": k.topic}
}

type position struct {
	order     int64
	messageID string
}

func positionOf(state Object) position {
	order, _ := state["last_read_order"].(int64)
	return position{order, text(state["last_read_message_id"])}
}

// isAheadOf breaks ties by UTF-8 bytes, which is the code point order that AUN asks for.
func (p position) isAheadOf(known position) bool {
	return p.order != unknownOrder &&
		cmp.Or(cmp.Compare(p.order, known.order), cmp.Compare(p.messageID, known.messageID)) > 0
}

type query struct {
	service service
	filters Object
}

// readState is what one identity remembers: the furthest shared position of each key, and the
// queries to rerun. A stored state is replaced, never changed.
type readState struct {
	owner string

	mu         sync.Mutex
	states     map[key]Object
	queries    []query
	registered map[string]bool
}

func newReadState(owner string) *readState {
	return &readState{owner: owner, states: map[key]Object{}, registered: map[string]bool{}}
}

// register needs the lock held.
func (r *readState) register(s service, filters Object) {
	name, _ := json.Marshal([]any{s, filters}) // Filters that could not be encoded were never sent.
	if !r.registered[string(name)] {
		r.registered[string(name)] = true
		r.queries = append(r.queries, query{s, copyObject(filters)})
	}
}

// noteReport looks only at the input: a receipt describes this device, not the shared position.
func (r *readState) noteReport(s service, params Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	items := []Object{params}
	if batch, found := params["states"]; found {
		items = objects(batch)
	}
	for _, item := range items {
		r.register(s, s.key(item).filters())
	}
}

// statesIn leaves out an entry that names no topic.
func statesIn(result Object) []Object {
	return slices.DeleteFunc(objects(result["states"]), func(state Object) bool {
		return text(state["topic_key"]) == ""
	})
}

func (r *readState) noteQuery(q query, result Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.register(q.service, q.filters)
	for _, state := range statesIn(result) {
		k, at := q.service.key(state), positionOf(state)
		if known, found := r.states[k]; !found || at == positionOf(known) || at.isAheadOf(positionOf(known)) {
			r.states[k] = copyObject(state)
		}
	}
}

// noteEvent reports whether the application should hear of the event.
func (r *readState) noteEvent(s service, event Object) bool {
	if !r.isValid(s, event) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	k := s.key(event)
	r.register(s, k.filters())
	if known, found := r.states[k]; found && !positionOf(event).isAheadOf(positionOf(known)) {
		return false
	}
	r.states[k] = event
	return true
}

func (r *readState) isValid(s service, event Object) bool {
	k := s.key(event)
	_, hasOrder := event["last_read_order"].(int64)
	return text(event["owner_aid"]) == r.owner && text(event["scope"]) == s.scope() &&
		k.topic != "" && (k.groupID != "" || s != groupService) &&
		hasOrder && positionOf(event).messageID != ""
}

func (r *readState) queriesToRerun() []query {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.queries)
}

// furthest returns one state for each distinct key.
func (r *readState) furthest(keys []key) []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	states, seen := []any{}, map[key]bool{}
	for _, k := range keys {
		if !seen[k] {
			seen[k] = true
			states = append(states, r.states[k])
		}
	}
	return states
}
