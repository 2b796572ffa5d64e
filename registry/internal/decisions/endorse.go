package decisions

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Endorsement is an approval that waits for others to agree with it.
type Endorsement struct {
	ID     string // a digest of the rights
	By     string
	Rights reports.Permissions
	// Agreed is how many separate people have endorsed these very rights.
	Agreed int
}

// Makers are those who could act as an approver, since they have seen the approver's token.
type Makers struct {
	// Through holds the admins who made it through the service: its maker, the maker of that one's token, and so on.
	Through []string `json:"through,omitempty"`
	// Operator made the first of those tokens on the registry's own machine. Whoever works there holds the signing
	// key, so two tokens of one operator are taken to be in two hands.
	Operator string `json:"operator,omitempty"`
}

// approver is who endorsed something.
type approver struct {
	name string
	Makers
}

// mayBe reports whether two approvers could be one person.
func (a approver) mayBe(other approver) bool { return a.knows(other) || other.knows(a) }

// knows reports whether anyone who could act as a is behind other too.
func (a approver) knows(other approver) bool {
	behindOther := slices.Concat([]string{other.name, other.Operator}, other.Through)
	return slices.ContainsFunc(append([]string{a.name}, a.Through...), func(name string) bool {
		return slices.ContainsFunc(behindOther, func(same string) bool { return strings.EqualFold(name, same) })
	})
}

// signedEndorsement is an Endorsement with who could have given it.
type signedEndorsement struct {
	Endorsement
	approver approver
}

func newEndorsement(by approver, rights reports.Permissions) signedEndorsement {
	id := fmt.Sprintf("%.8x", sha256.Sum256(canonicalRights(rights)))
	return signedEndorsement{Endorsement: Endorsement{ID: id, By: by.name, Rights: rights}, approver: by}
}

// Endorsements returns those that wait on an entry, by author.
func (a *Authority) Endorsements(ctx context.Context, e store.Entry) ([]Endorsement, error) {
	records, err := a.recordsOfImage(ctx, a.store.Reader, e.Image)
	if err != nil {
		return nil, err
	}
	waiting, err := a.waitingOn(ctx, a.store.Reader, e, records)
	if err != nil {
		return nil, err
	}
	var endorsements []Endorsement
	for _, author := range slices.Sorted(maps.Keys(waiting)) {
		endorsement := waiting[author].Endorsement
		endorsement.Agreed = len(agreeingWith(waiting[author], waiting))
		endorsements = append(endorsements, endorsement)
	}
	return endorsements, nil
}

// waitingOn returns each author's latest endorsement of an entry, since that and its image were last decided on,
// and since anything was refused under its name.
func (a *Authority) waitingOn(
	ctx context.Context, from store.Reader, e store.Entry, records imageRecords,
) (map[string]signedEndorsement, error) {
	earlier, err := a.earlierEndorsements(ctx, from, e)
	if err != nil {
		return nil, err
	}
	restricting, err := a.lastRestricting(ctx, from, e.Name)
	if err != nil {
		return nil, err
	}
	since := restricting.Seq
	for _, record := range records {
		isWithdrawal := record.Kind == string(reports.Revoked) || record.Kind == kindUnwaived
		if isWithdrawal || record.Entry == e.ID && index.IsStatus(record.Kind) {
			since = max(since, record.Seq)
		}
	}
	waiting := map[string]signedEndorsement{}
	for _, record := range slices.Concat(earlier, records.of(e)) {
		by := approver{name: record.By}
		record.Decode("makers", &by.Makers)
		var rights reports.Permissions
		if record.Kind == kindEndorsed && record.Seq > since && record.Decode("permissions", &rights) {
			waiting[record.By] = newEndorsement(by, rights)
		}
	}
	return waiting, nil
}

// earlierEndorsements returns the records of an earlier release, which name no entry: a row says which they are of.
func (a *Authority) earlierEndorsements(ctx context.Context, from store.Reader, e store.Entry) (imageRecords, error) {
	rows, err := from.EndorsementRows(ctx, e.ID)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	records, err := a.log.Records(ctx, from, audit.Filter{Server: e.Name, Kind: kindEndorsed})
	return slices.DeleteFunc(records, func(record audit.Record) bool {
		hasRow := slices.Contains(rows, store.EndorsementRow{Entry: e.ID, Author: record.By})
		return record.Entry != 0 || record.Subject != e.Name || record.Text("image") != e.Image || !hasRow
	}), err
}

// endorse records the actor's approval. It returns the separate people who have approved the very same rights.
func (t transaction) endorse(ctx context.Context, now standing, terms Terms) ([]string, error) {
	e := now.entry
	waiting, err := t.authority.waitingOn(ctx, t.Reader, e, now.records)
	if err != nil {
		return nil, err
	}
	detail := map[string]any{
		"image":       e.Image,
		"reason":      terms.Reason,
		"permissions": terms.Rights,
		"makers":      terms.Makers,
	}
	event := audit.Event{Kind: kindEndorsed, Subject: e.Name, Entry: e.ID, Detail: detail}
	if _, err := t.record(ctx, event); err != nil {
		return nil, err
	}
	own := newEndorsement(approver{name: t.actor, Makers: terms.Makers}, terms.Rights)
	return agreeingWith(own, waiting), nil
}

// agreeingWith returns the author of an endorsement, and the separate people who wait with the very same rights.
func agreeingWith(own signedEndorsement, waiting map[string]signedEndorsement) []string {
	separate := []approver{own.approver}
	names := []string{own.By}
	for _, author := range slices.Sorted(maps.Keys(waiting)) {
		other := waiting[author]
		if other.ID == own.ID && !slices.ContainsFunc(separate, other.approver.mayBe) {
			separate = append(separate, other.approver)
			names = append(names, author)
		}
	}
	slices.Sort(names)
	return names
}

// canonicalRights returns JSON that is the same for the same rights, in whatever order they were granted.
func canonicalRights(rights reports.Permissions) []byte {
	for _, list := range []*[]string{
		&rights.Network, &rights.Read, &rights.Write, &rights.Exec, &rights.Env,
		&rights.Private, &rights.Client, &rights.Withheld, &rights.Autorun, &rights.App,
	} {
		*list = slices.Sorted(slices.Values(*list))
	}
	text, _ := json.Marshal(rights) // they hold only what JSON can
	return text
}
