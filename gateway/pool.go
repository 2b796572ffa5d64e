package gateway

import (
	"context"
	"errors"
	"time"
)

const poolSize = 2

// fillPool keeps unused sandboxes started and greeted, for as long as the session lasts. greeting is nil in the revision that has none.
func (c *session) fillPool(greeting *message) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.PerCall || c.isRemote() || c.spare != nil {
		return
	}
	c.spare = make(chan *backend)
	for range poolSize {
		c.workers.Go(func() {
			for c.life.Err() == nil {
				b, err := c.warm(greeting)
				if err != nil {
					c.end(err)
					return
				}
				select {
				case c.spare <- b:
				case <-c.life.Done():
				}
			}
		})
	}
}

func (c *session) warm(greeting *message) (*backend, error) {
	b := &backend{}
	if err := c.start(b, func(reason error) { c.failPending(b, reason) }); err != nil || greeting == nil {
		return b, err
	}
	greeted := make(chan struct{})
	c.lock.Lock()
	id := c.nextID()
	c.pending[id] = &request{method: greeting.method, to: b, greeted: greeted}
	c.lock.Unlock()
	if err := b.send(greeting.with("id", []byte(id))); err != nil {
		return nil, err
	}
	select {
	case <-greeted:
		c.expectRoots(b)
		return b, b.send(message{raw: []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), method: "notifications/initialized"})
	case <-c.life.Done():
		return nil, context.Cause(c.life)
	case <-time.After(c.Policy.Limits.Start.Duration()):
		return nil, errors.New("a spare sandbox did not start in time")
	}
}

// sendToSpare gives a call a sandbox that no other call has used, or will.
func (c *session) sendToSpare(m message, r *request) {
	select {
	case <-c.life.Done():
	case b := <-c.spare:
		b.awaitRoots()
		c.lock.Lock()
		r.to = b
		cancelled := c.pending[m.id] != r
		c.lock.Unlock()
		if cancelled {
			b.stop()
		} else if err := b.send(m); err != nil {
			c.fail(m.id, err)
		}
	}
}
