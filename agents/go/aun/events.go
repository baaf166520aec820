package aun

import (
	"log"
	"slices"
	"sync"
)

// Handler gets a copy of an event of its own. A panic in it is logged, and stops nothing.
type Handler func(data Object)

type subscription struct {
	event   string
	handler Handler
}

type queuedEvent struct {
	name       string
	data       Object
	stillValid func() bool
	reached    chan struct{} // Set on the empty event that drain queues.
}

// A dispatcher hands events to the application one at a time, in order. Its queue has no bound,
// so that a slow handler never holds up the connection, on which it may itself be waiting.
type dispatcher struct {
	mu            sync.Mutex
	subscriptions []*subscription
	queue         []queuedEvent
	working       bool
}

func (d *dispatcher) subscribe(event string, handler Handler) (unsubscribe func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	added := &subscription{event, handler}
	d.subscriptions = append(d.subscriptions, added)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.subscriptions = slices.DeleteFunc(d.subscriptions, func(s *subscription) bool { return s == added })
	}
}

func (d *dispatcher) emit(event queuedEvent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.queue = append(d.queue, event)
	if !d.working {
		d.working = true
		go d.work()
	}
}

// drain returns a channel that is closed once the handlers have had every event so far.
func (d *dispatcher) drain() <-chan struct{} {
	reached := make(chan struct{})
	d.emit(queuedEvent{reached: reached})
	return reached
}

func (d *dispatcher) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.subscriptions, d.queue = nil, nil
}

func (d *dispatcher) work() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.queue) > 0 {
		event := d.queue[0]
		d.queue = d.queue[1:]
		if event.reached != nil {
			close(event.reached)
			continue
		}
		for _, s := range slices.Clone(d.subscriptions) {
			// While a handler runs, the identity may change and the next one may unsubscribe.
			if s.event == event.name && event.stillValid() && slices.Contains(d.subscriptions, s) {
				d.mu.Unlock()
				s.deliver(event.data)
				d.mu.Lock()
			}
		}
	}
	d.working = false
}

func (s *subscription) deliver(data Object) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("a handler of %s failed: %v", s.event, cause)
		}
	}()
	s.handler(copyObject(data))
}
