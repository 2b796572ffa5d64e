package mcpwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Limits on one list.
const (
	maxPages     = 1000
	maxListBytes = 32 << 20
)

// lists maps each key of a surface to the method that fills it and the capability that announces it.
var lists = []struct{ key, method, capability string }{
	{"tools", "tools/list", "tools"},
	{"prompts", "prompts/list", "prompts"},
	{"resources", "resources/list", "resources"},
	{"resourceTemplates", "resources/templates/list", "resources"},
}

// housekeeping are the keys of a result that say nothing of the server.
var housekeeping = []string{"nextCursor", "ttlMs", "cacheScope", "resultType", "protocolVersion", "supportedVersions"}

// Listing is everything that a server advertises.
type Listing struct {
	Surface json.RawMessage
	Gaps    []string // what could not be listed
	Oddity  []string // what was listed in spite of the server
	Hung    []string // the methods that never answered
}

// List follows every page of every list but those in skip. Each request gets timeout to answer.
func (c *Client) List(ctx context.Context, opening json.RawMessage, timeout time.Duration, skip []string) Listing {
	var listing Listing
	surface := Object{}
	for key, value := range AsObject(opening) {
		if !slices.Contains(housekeeping, key) {
			surface[key] = value
		}
	}
	announced := AsObject(surface["capabilities"])
	for _, list := range lists {
		// Some clients ask whatever the server announced, so vet does too, but briefly.
		expected, patience := list.key == "tools" || announced.Has(list.capability), timeout
		if !expected {
			patience = min(timeout, courtesyTimeout/2)
		}
		pages := pager{client: c, key: list.key, method: list.method, timeout: patience, items: []json.RawMessage{}, extras: Object{}}
		err := context.DeadlineExceeded
		if !slices.Contains(skip, list.method) {
			err = pages.collect(ctx)
		}
		if surface[list.key], _ = json.Marshal(pages.items); len(pages.extras) > 0 {
			surface[list.method], _ = json.Marshal(pages.extras)
		}
		var refusal *Error
		switch {
		case errors.Is(err, errCursorRepeats):
			listing.Oddity = append(listing.Oddity, list.method+" "+err.Error())
		case errors.Is(err, context.DeadlineExceeded):
			if listing.Hung = append(listing.Hung, list.method); expected {
				listing.Gaps = append(listing.Gaps, fmt.Sprintf("%s got no answer within %s", list.method, patience))
			}
		case err == nil || !expected || errors.As(err, &refusal) && refusal.Code == methodNotFound && len(pages.items) == 0:
		default:
			listing.Gaps = append(listing.Gaps, fmt.Sprintf("%s failed: %v", list.method, err))
		}
	}
	listing.Surface, _ = json.Marshal(surface)
	return listing
}

var errCursorRepeats = errors.New("gives the same cursor again and again")

type pager struct {
	client      *Client
	key, method string
	timeout     time.Duration
	items       []json.RawMessage
	extras      Object // whatever else the pages carry
}

func (p *pager) collect(ctx context.Context) error {
	cursors, seen, size := map[string]bool{}, map[string]bool{}, 0
	var params map[string]any
	for range maxPages {
		pageCtx, cancel := context.WithTimeout(ctx, p.timeout)
		result, err := p.client.Request(pageCtx, p.method, params)
		cancel()
		if err != nil {
			return err
		}
		if size += len(result); size > maxListBytes {
			return fmt.Errorf("the list is larger than %d MiB", maxListBytes>>20)
		}
		page := AsObject(result)
		for _, item := range page.List(p.key) {
			if !seen[string(item)] {
				seen[string(item)], p.items = true, append(p.items, item)
			}
		}
		for key, value := range page {
			if key != p.key && !slices.Contains(housekeeping, key) {
				p.extras[key] = value
			}
		}
		cursor := string(page["nextCursor"])
		switch {
		case !page.Has("nextCursor") || cursor == `""` && (!p.client.modern || cursors[cursor]):
			return nil
		case cursors[cursor]:
			return errCursorRepeats
		}
		cursors[cursor], params = true, map[string]any{"cursor": page["nextCursor"]}
	}
	return fmt.Errorf("the list has more than %d pages", maxPages)
}
