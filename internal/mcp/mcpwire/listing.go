package mcpwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"vet.invalid/vet/internal/text/jsonsize"
)

// Limits on one list.
const (
	maxPages     = 1000
	maxListBytes = 32 << 20
)

// unannouncedTimeout is how long a list that the server did not announce gets to answer.
const unannouncedTimeout = time.Second

// listKind is one of the lists of a surface.
type listKind struct {
	key        string // in the surface, and in each page
	method     string
	capability string // by which a server announces the list
}

var listKinds = []listKind{
	{key: "tools", method: "tools/list", capability: "tools"},
	{key: "prompts", method: "prompts/list", capability: "prompts"},
	{key: "resources", method: "resources/list", capability: "resources"},
	{key: "resourceTemplates", method: "resources/templates/list", capability: "resources"},
}

// protocolKeys are the keys of a result that say nothing of the server, and so are no part of its surface.
var protocolKeys = []string{"nextCursor", "ttlMs", "cacheScope", "resultType", "protocolVersion", "supportedVersions"}

var errCursorRepeats = errors.New("gives the same cursor again and again")

// Listing is everything that a server advertises.
type Listing struct {
	Surface   json.RawMessage
	Gaps      []string // what could not be listed
	Anomalies []string // faults of the server that did not stop the listing
	Hung      []string // the methods that never answered
}

// List follows every page of every list. Each request gets timeout to answer.
// The methods in skip are not called, and count as hung.
func (c *Client) List(ctx context.Context, opening json.RawMessage, timeout time.Duration, skip []string) Listing {
	surface := Object{}
	for key, value := range AsObject(opening) {
		if !slices.Contains(protocolKeys, key) {
			surface[key] = value
		}
	}
	announced := AsObject(surface["capabilities"])

	var listing Listing
	for _, kind := range listKinds {
		pages := newPager(c, kind, announced, timeout)
		err := context.DeadlineExceeded
		if !slices.Contains(skip, kind.method) {
			err = pages.collect(ctx)
		}
		surface[kind.key], _ = json.Marshal(pages.items)
		if len(pages.extras) > 0 {
			surface[kind.method], _ = json.Marshal(pages.extras)
		}
		if err != nil {
			listing.recordFailure(pages, err)
		}
	}
	listing.Surface, _ = json.Marshal(surface)
	return listing
}

// recordFailure notes why a list ended early. That is a gap only for a list that the server should have.
func (l *Listing) recordFailure(pages *pager, err error) {
	var refusal *Error
	hasNoSuchList := errors.As(err, &refusal) && refusal.Code == methodNotFound && len(pages.items) == 0
	switch {
	case errors.Is(err, errCursorRepeats):
		l.Anomalies = append(l.Anomalies, pages.method+" "+err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		l.Hung = append(l.Hung, pages.method)
		if pages.expected {
			l.Gaps = append(l.Gaps, fmt.Sprintf("%s got no answer within %s", pages.method, pages.timeout))
		}
	case pages.expected && !hasNoSuchList:
		l.Gaps = append(l.Gaps, fmt.Sprintf("%s failed: %v", pages.method, err))
	}
}

// pager collects the pages of one list.
type pager struct {
	listKind
	client   *Client
	expected bool // the server should have this list
	timeout  time.Duration

	items     []json.RawMessage
	seenItems map[string]bool
	extras    Object // whatever else the pages carry
}

func newPager(client *Client, kind listKind, announced Object, timeout time.Duration) *pager {
	expected := kind.key == "tools" || announced.Has(kind.capability)
	// Some clients ask for every list, whatever the server announced. So vet does too, but waits only briefly.
	if !expected {
		timeout = min(timeout, unannouncedTimeout)
	}
	return &pager{
		listKind:  kind,
		client:    client,
		expected:  expected,
		timeout:   timeout,
		items:     []json.RawMessage{},
		seenItems: map[string]bool{},
		extras:    Object{},
	}
}

// collect fetches pages until the last one. What came before an error is kept.
func (p *pager) collect(ctx context.Context) error {
	seenCursors := map[string]bool{}
	size := 0
	var params map[string]any
	values := 0
	for range maxPages {
		result, err := p.fetch(ctx, params)
		if err != nil {
			return err
		}
		size += len(result)
		if size > maxListBytes {
			return fmt.Errorf("the list is larger than %d MiB", maxListBytes>>20)
		}
		_, valuesOfPage := jsonsize.Measure(result)
		if values += valuesOfPage; values > MaxValues {
			return fmt.Errorf("the list has more than %d values", MaxValues)
		}
		page := AsObject(result)
		p.add(page)

		if !page.Has("nextCursor") {
			return nil
		}
		cursor := string(page["nextCursor"])
		// An empty cursor ends the list, except that in the modern revision it is followed once.
		if cursor == `""` && (!p.client.modern || seenCursors[cursor]) {
			return nil
		}
		if seenCursors[cursor] {
			return errCursorRepeats
		}
		seenCursors[cursor] = true
		params = map[string]any{"cursor": page["nextCursor"]}
	}
	return fmt.Errorf("the list has more than %d pages", maxPages)
}

func (p *pager) fetch(ctx context.Context, params map[string]any) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return p.client.Request(ctx, p.method, params)
}

// add keeps the items of a page that are new, and its other keys.
func (p *pager) add(page Object) {
	for _, item := range page.List(p.key) {
		if !p.seenItems[string(item)] {
			p.seenItems[string(item)] = true
			p.items = append(p.items, item)
		}
	}
	for key, value := range page {
		if key != p.key && !slices.Contains(protocolKeys, key) {
			p.extras[key] = value
		}
	}
}
