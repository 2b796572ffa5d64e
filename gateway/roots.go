package gateway

import (
	"net/url"
	"path"
	"time"

	"vet.invalid/vet/internal/text/safetext"
)

// A server asks for its roots once it is greeted, and refuses the calls that come before it has taken them in.
const rootsWait = 250 * time.Millisecond

// expectRoots holds back a backend's calls for a moment, if there are folders for it to learn of.
func (c *session) expectRoots(b *backend) {
	if len(c.Folders) > 0 {
		b.readyAt.Store(new(time.Now().Add(rootsWait)))
	}
}

func (b *backend) awaitRoots() {
	for range 2 { // for its question, and then for it to take in the answer
		if at := b.readyAt.Load(); at != nil {
			time.Sleep(time.Until(*at))
		}
	}
	b.readyAt.Store(nil)
}

func (c *session) answerRoots(b *backend, id string) message {
	if b.readyAt.Load() != nil {
		c.expectRoots(b)
	}
	roots := []map[string]string{}
	for _, root := range c.roots {
		roots = append(roots, map[string]string{"uri": (&url.URL{Scheme: "file", Path: root}).String(), "name": safetext.Line(path.Base(root))})
	}
	return reply(id, "result", map[string]any{"roots": roots})
}
