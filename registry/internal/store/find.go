package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/registry/internal/refusal"
)

// ErrNotFound is wrapped by the error for a reference that names no entry.
var ErrNotFound = errors.New("no such entry")

// Find resolves NAME, NAME@VERSION or NAME@sha256:PREFIX to the entry submitted last, and #ID to that one.
func (r Reader) Find(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "id DESC")
}

// FindSigned is Find for the entry signed last, even if that is now revoked.
// If none was ever signed, it is the one submitted last.
func (r Reader) FindSigned(ctx context.Context, reference string) (Entry, error) {
	return r.find(ctx, reference, "signed_seq DESC, id DESC")
}

func (r Reader) find(ctx context.Context, reference, order string) (Entry, error) {
	if id, isID := parseID(reference); isID {
		e, found, err := r.firstEntryWhere(ctx, "id = ?", id)
		if err != nil || found {
			return e, err
		}
		return Entry{}, fmt.Errorf("%w: %s", ErrNotFound, reference)
	}
	name, _ := splitReference(reference)
	entries, err := r.entriesWhere(ctx, "name = ? ORDER BY "+order, name)
	if err != nil {
		return Entry{}, err
	}
	if len(entries) == 0 {
		return Entry{}, fmt.Errorf("%w: %q%s\n  next: vet list", ErrNotFound, name, r.similarNameHint(ctx, name))
	}
	return Pick(entries, reference)
}

// parseID reads a reference such as "#12".
func parseID(reference string) (id int64, isID bool) {
	number, hasSign := strings.CutPrefix(reference, "#")
	id, err := strconv.ParseInt(number, 10, 64)
	return id, hasSign && err == nil
}

// splitReference splits "@scope/notes@1.0" into "@scope/notes" and "1.0". An @ at the very start is part of the name.
func splitReference(reference string) (name, selector string) {
	if reference == "" {
		return "", ""
	}
	rest, selector, _ := strings.Cut(reference[1:], "@")
	return reference[:1] + rest, selector
}

// Pick returns the first of some entries that a reference names.
func Pick(entries []Entry, reference string) (Entry, error) {
	name, selector := splitReference(reference)
	byDigest := strings.HasPrefix(selector, "sha256:")
	var matching []Entry
	for _, e := range entries {
		selected := selector == "" || e.Version == selector || byDigest && strings.HasPrefix(e.Image, selector)
		if e.Name == name && selected {
			matching = append(matching, e)
		}
	}
	if len(matching) == 0 {
		return Entry{}, fmt.Errorf("%w: %q\n  next: vet list", ErrNotFound, reference)
	}
	first := matching[0]
	if byDigest && slices.ContainsFunc(matching, func(e Entry) bool { return e.Image != first.Image }) {
		return Entry{}, refusal.Mistakef("%q matches more than one image\n  next: give more of the digest", reference)
	}
	return first, nil
}

// similarNameHint suggests a stored name in place of one that is not, or returns nothing.
func (r Reader) similarNameHint(ctx context.Context, name string) string {
	// Only so many are read, since every first submission of a name comes this way.
	names, _ := sqldb.Column(ctx, r.db, "SELECT DISTINCT name FROM entries ORDER BY name LIMIT 1000")
	for _, known := range names {
		if strings.HasSuffix(known, "/"+name) {
			return fmt.Sprintf(" (did you mean %q?)", known)
		}
	}
	return suggest.Hint(name, names)
}
