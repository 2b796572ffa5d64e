package gateway

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// A server that floods must not fill the log or the channel: beyond these, its violations are only counted.
const (
	maxViolations = 200
	maxAlerts     = 20
	maxNotes      = 3
)

// blame says whose doing a violation must be.
type blame bool

const (
	theServers blame = true
	// The client's, or that of whoever wrote what the server fetched. Quarantine for these would let anyone stop a server.
	anyones blame = false
)

// violate records something that was blocked. It returns whether this is the first time.
func (c *session) violate(whose blame, kind, what string) bool {
	c.lock.Lock()
	if _, known := c.violations[what]; !known && len(c.violations) >= maxViolations {
		what = "more, which are only counted"
	}
	c.violations[what]++
	times, distinct := c.violations[what], len(c.violations)
	c.lock.Unlock()
	if bits.OnesCount(uint(times)) == 1 {
		c.note("violation", map[string]any{"kind": kind, "what": what, "owner": c.Owner, "times": times})
	}
	if times == 1 && distinct <= maxAlerts {
		c.audit.say("%s: %s", c.Name, what)
		c.audit.alert(alert.Subject{Name: c.Name, Version: c.Version, Image: c.Digests.Image, Owner: c.Owner}, what, what)
	}
	if whose == theServers && c.Policy.Gateway.Quarantine && c.life.Err() == nil {
		c.quarantine(what)
	}
	return times == 1
}

func (g *Gateway) quarantineFile(a *registry.Admission) string {
	return filepath.Join(g.Home, "quarantine", fmt.Sprintf("%s-%d", strings.TrimPrefix(a.Digests.Image, "sha256:"), a.At.UnixNano()))
}

// quarantine stops the server on this machine until it is approved anew, and revokes it if this is its registry.
func (c *session) quarantine(what string) {
	c.recording.Lock()
	defer c.recording.Unlock()
	file, ctx := c.quarantineFile(c.Admission), context.WithoutCancel(c.life)
	err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(what), 0o600))
	c.end(quarantined(c.Name, what))
	if entry, findErr := c.Local.FindSigned(ctx, c.Name+"@"+c.Digests.Image); findErr == nil && entry.Signed {
		err = errors.Join(err, c.Local.Revoke(ctx, entry, "quarantined: "+what))
	}
	if c.note("quarantined", map[string]any{"reason": what, "owner": c.Owner}); err != nil {
		c.audit.say("record the quarantine: %v", err)
	}
}

func quarantined(name, what string) error {
	return registry.NewRefusal(fmt.Sprintf("%s is in quarantine: %s\n  next: an admin must look, and approve it again", name, what))
}

func (g *Gateway) checkQuarantine(a *registry.Admission) error {
	what, err := os.ReadFile(g.quarantineFile(a))
	if err != nil {
		return nil //nolint:nilerr // there is none
	}
	return quarantined(a.Name, string(what))
}

// askFor words how a right is had.
func (c *session) askFor(right string) string {
	entry := c.Name + "@" + reports.ShortDigest(c.Digests.Image)
	return "If it is needed, ask an admin for: " + safetext.ShellWords("vet", "approve", entry, "--grant", right, "--reason", "TEXT")
}

func (c *session) decided(d egress.Decision) {
	if d.Refusal == nil {
		detail := map[string]any{"destination": d.Destination, "allowed": true}
		if d.Problem != "" {
			detail["problem"] = c.secrets.mask(d.Problem)
			c.audit.say("%s: could not reach %s: %s", c.Name, d.Destination, detail["problem"])
		}
		c.note("egress", detail)
		return
	}
	destination, right := d.Destination, d.Refusal.Right
	// A long name is data on its way out, or words for the model. Only who would have got it is told.
	if host, _, err := net.SplitHostPort(destination + ":0"); err == nil && len(host) > 40 {
		destination, right = "a name under "+safetext.Clip(site.Of(host), 40), ""
	}
	what := fmt.Sprintf("blocked %s: %s.", destination, d.Refusal.Reason)
	if right != "" {
		what += " " + c.askFor(right)
	}
	c.tell(what, c.violate(theServers, "network", what))
}

// tell adds a note to the next result, so that the model can say why a tool failed.
func (c *session) tell(what string, isNew bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if note := "[vet " + what + "]"; len(c.notes) < maxNotes && (isNew || len(c.notes) == 0 && len(c.pending) > 0) {
		c.notes = append(c.notes, note)
	}
}

// guard watches over one of a session's sandboxes.
type guard struct {
	*session
	proxy *egress.Proxy
}

func (g guard) Reach(protocol string, to netip.AddrPort) { g.proxy.Reach(protocol, to) }

func (g guard) Bind(port uint16) { g.proxy.Bind(port) }

func (g guard) Blocked(kind, name string) {
	what := fmt.Sprintf("blocked the %s %s.", kind, safetext.Clip(name, 40))
	if kind == "program" {
		what += " " + g.askFor("exec="+safetext.Clip(name, 40))
	}
	g.tell(what, g.violate(theServers, kind, what))
}
