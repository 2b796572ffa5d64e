package decisions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
)

// This file tells an admin of rows that no signed record backs. They count for nothing, and stay until one decides.

// unsignedWaivers returns a sentence on each waiver of an entry's image that has only a row.
func unsignedWaivers(ctx context.Context, from store.Reader, e store.Entry, records imageRecords) ([]string, error) {
	rows, err := from.WaiverRows(ctx, e.Image)
	if err != nil {
		return nil, err
	}
	waivers := records.waivers()
	var sentences []string
	for _, row := range rows {
		if signed := waivers[row.Finding]; signed != nil && signed.Expires.Unix() == row.Expires {
			continue
		}
		which := safetext.ShellWords(e.String(), safetext.Clip(row.Finding, 40))
		sentences = append(sentences, fmt.Sprintf("a waiver has no signed record, and counts for nothing; "+
			"an admin signs it with vet waive %s --reason TEXT, or removes it with vet unwaive", which))
	}
	return sentences, nil
}

// withUnsignedWaivers adds to the refusal of an approval the waivers that someone may take to be in force.
func (a *Authority) withUnsignedWaivers(ctx context.Context, from store.Reader, now standing, refused error) error {
	sentences, err := unsignedWaivers(ctx, from, now.entry, now.records)
	if err != nil || len(sentences) == 0 {
		return refused
	}
	return refusal.Errorf("%v\n  next: %s", refused, sentences[0])
}

// CheckRowsAreSigned refuses a store that has a waiver or an endorsement with no signed record.
func (a *Authority) CheckRowsAreSigned(ctx context.Context) error {
	waivers, err := a.allUnsignedWaivers(ctx)
	if err != nil {
		return err
	}
	endorsements, err := a.allUnsignedEndorsements(ctx)
	if err != nil {
		return err
	}
	const maxShown = 10
	sentences := slices.Concat(waivers, endorsements)
	if len(sentences) == 0 {
		return nil
	}
	return refusal.Errorf("the log is whole, but the database has %s that it does not back\n  next: %s",
		safetext.Count(len(sentences), "row"), strings.Join(sentences[:min(len(sentences), maxShown)], "\n  next: "))
}

func (a *Authority) allUnsignedWaivers(ctx context.Context) ([]string, error) {
	rows, err := a.store.WaiverRows(ctx, "")
	if err != nil {
		return nil, err
	}
	var all []string
	for i, row := range rows {
		if i > 0 && rows[i-1].Image == row.Image {
			continue
		}
		records, err := a.recordsOfImage(ctx, a.store.Reader, row.Image)
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			all = append(all, "a waiver is for "+safetext.Clip(row.Image, 80)+", which no entry has; delete its row")
			continue
		}
		e := store.Entry{Name: records[len(records)-1].Subject, Image: row.Image}
		sentences, err := unsignedWaivers(ctx, a.store.Reader, e, records)
		if err != nil {
			return nil, err
		}
		all = append(all, sentences...)
	}
	return all, nil
}

func (a *Authority) allUnsignedEndorsements(ctx context.Context) ([]string, error) {
	rows, err := a.store.EndorsementRows(ctx, 0)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, row := range rows {
		e, _ := a.store.Find(ctx, fmt.Sprint("#", row.Entry)) // one that is not there has no records
		endorsements, err := a.Endorsements(ctx, e)
		if err != nil {
			return nil, err
		}
		isAuthors := func(signed Endorsement) bool { return signed.By == row.Author }
		if !slices.ContainsFunc(endorsements, isAuthors) {
			all = append(all, fmt.Sprintf("an approval of #%d by %s has no signed record, and counts for nothing; "+
				"it goes with the next decision on that entry", row.Entry, safetext.Clip(row.Author, 80)))
		}
	}
	return all, nil
}
