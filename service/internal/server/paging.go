package server

import (
	"fmt"
	"strconv"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

const (
	pageSize  = 50 // entries on a page for browsers
	maxOffset = 1 << 30
)

// number reads a parameter that is a whole number. One that is missing or zero is fallback,
// and one above most is most.
func (c *call) number(name string, fallback, most int) (int, error) {
	text := c.FormValue(name)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return 0, operations.Mistakef("%s must be a whole number", name)
	}
	if value == 0 {
		return fallback, nil
	}
	return min(value, most), nil
}

// linkWith returns the address of the present page, with another value of one parameter.
func (c *call) linkWith(name string, value any) string {
	query := c.URL.Query()
	query.Set(name, fmt.Sprint(value))
	return c.URL.Path + "?" + query.Encode()
}

// pageOfEntries returns up to query.Limit entries. It reads one more, to learn whether there is a next page.
func (s *Service) pageOfEntries(c *call, query registry.Query) (wire.Entries, error) {
	size := query.Limit
	query.Limit++
	listed, err := s.as(c.User).List(c.Context(), query)
	if err != nil {
		return wire.Entries{}, err
	}
	if len(listed) > size {
		return wire.Entries{Entries: listed[:size], More: true}, nil
	}
	return wire.Entries{Entries: listed}, nil
}

// listing is a page of entries for a browser, with links to its neighbours.
type listing struct {
	Entries        []operations.Listed
	Search         string
	Previous, Next string
}

// loadListing returns the page of a query's entries that the call's offset picks.
func (s *Service) loadListing(c *call, query registry.Query) (listing, error) {
	return s.loadListingAt(c, "offset", query)
}

// loadListingAt is loadListing for a list whose offset is in some parameter.
func (s *Service) loadListingAt(c *call, parameter string, query registry.Query) (listing, error) {
	offset, err := c.number(parameter, 0, maxOffset)
	if err != nil {
		return listing{}, err
	}
	query.Offset = offset
	query.Limit = pageSize
	page, err := s.pageOfEntries(c, query)
	if err != nil {
		return listing{}, err
	}
	list := listing{Entries: page.Entries, Search: c.FormValue("search")}
	list.Previous, list.Next = c.neighbours(parameter, offset, pageSize, page.More)
	return list, nil
}

// neighbours returns the links to the pages before and after the one at an offset. Either may be empty.
func (c *call) neighbours(parameter string, offset, size int, hasMore bool) (previous, next string) {
	if offset > 0 {
		previous = c.linkWith(parameter, max(0, offset-size))
	}
	if hasMore {
		next = c.linkWith(parameter, offset+size)
	}
	return previous, next
}
