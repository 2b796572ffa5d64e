package approvalform

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wording"
)

// box is the checkbox of a right or a tool.
type box struct {
	Number int // what the browser sends if it is ticked
	Ticked bool

	grant  string // as KIND=VALUE
	isHeld bool   // the proposal has it
}

func (b *box) restore(typed url.Values) {
	b.Ticked = slices.Contains(typed["keep"], strconv.Itoa(b.Number))
}

func (b box) addTo(decision *operations.Decision) {
	switch {
	case b.isHeld && !b.Ticked:
		decision.Drop = append(decision.Drop, b.grant)
	case !b.isHeld && b.Ticked:
		decision.Grant = append(decision.Grant, b.grant)
	}
}

// Right is the row of one right.
type Right struct {
	box
	wording.Phrase
	IsNew   bool // the predecessor was not granted it
	Remarks []string
	Ends    string // the date in its field

	end time.Time
}

// rightsOf has a row for each right that is proposed, that an admin added to the predecessor, or that was refused.
func rightsOf(p Proposal) []Right {
	var rows []Right
	add := func(row Right) {
		if !slices.ContainsFunc(rows, func(other Right) bool { return other.grant == row.grant }) {
			row.Number = len(rows)
			rows = append(rows, row)
		}
	}
	for _, right := range policy.FormatRights(p.Rights) {
		add(proposedRight(right, p))
	}
	for _, right := range p.Report.Refused {
		row := newRight(right, p.Rights)
		row.Remarks = []string{"refused before"}
		add(row)
	}
	if p.Before != nil {
		for _, right := range p.Before.AddedBeyond(p.Rights) {
			add(carriedRight(right, p))
		}
	}
	return rows
}

func newRight(right string, all reports.Permissions) Right {
	row := Right{box: box{grant: right}, Phrase: wording.Right(right, all), end: all.Expires[right]}
	if !row.end.IsZero() {
		row.Ends = row.end.UTC().Format(time.DateOnly)
	}
	return row
}

func proposedRight(right string, p Proposal) Right {
	row := newRight(right, p.Rights)
	row.isHeld = true
	row.Ticked = true
	if p.Before != nil {
		granted := policy.InForce(p.Before.Granted.Permissions, time.Now())
		row.IsNew = !slices.Contains(policy.FormatRights(granted), right) || wording.Right(right, granted) != row.Phrase
	}
	if tools := wording.UsedBy(right, p.Report.Behaviour); tools != "" {
		row.Remarks = append(row.Remarks, "used by "+tools)
	}
	if name := settingBehind(right, p); name != "" {
		row.Remarks = append(row.Remarks, "moves with the setting "+name)
	}
	if !row.end.IsZero() && row.end.Before(time.Now()) {
		row.Remarks = append(row.Remarks, "its time has run out")
	}
	return row
}

// carriedRight is ticked, so that an update does not break what an admin made work. It is not for code from another
// source, nor where another admin has chosen the rights already.
func carriedRight(right string, p Proposal) Right {
	before := p.Before.Granted
	row := newRight(right, before.Permissions)
	isSameImage := before.Digests.Image == p.Report.Digests.Image
	row.Ticked = p.Endorsement == "" && !reports.IsAnotherSource(before.Source, p.Report.Source, isSameImage)
	row.Remarks = []string{"an admin added it to the approved version"}
	return row
}

// settingBehind names the setting that holds the host of a network right, or returns "".
func settingBehind(right string, p Proposal) string {
	destination, isNetwork := strings.CutPrefix(right, "network=")
	if !isNetwork {
		return ""
	}
	for _, setting := range launch.Settings(launch.WithSettings(p.Report.Launch, p.Rights.Settings)) {
		at, hasHost := endpoint.Parse(setting.Value)
		if hasHost && strings.Contains(at.Host, ".") && strings.Contains("."+destination, "."+at.Host+":") {
			return setting.Name
		}
	}
	return ""
}

func goneSince(before *operations.Predecessor, rows []Right) []string {
	if before == nil {
		return nil
	}
	var gone []string
	granted := policy.InForce(before.Granted.Permissions, time.Now())
	for _, right := range policy.FormatRights(granted) {
		if !slices.ContainsFunc(rows, func(row Right) bool { return row.grant == right }) {
			gone = append(gone, wording.Right(right, granted).String())
		}
	}
	return gone
}

// CanEnd reports whether the row can have an end date. A credential's further host ends with the credential.
func (r Right) CanEnd() bool { return rightIn(r.grant) == r.grant }

// rightIn returns the right that a grant is of: env=KEY for env=KEY@HOST.
func rightIn(grant string) string {
	if strings.HasPrefix(grant, "env=") {
		grant, _, _ = strings.Cut(grant, "@")
	}
	return grant
}

func (r *Right) restore(typed url.Values) {
	r.box.restore(typed)
	if field := fmt.Sprint("ends-", r.Number); typed.Has(field) {
		r.Ends = typed.Get(field)
	}
}

// typedEnd returns when the right is to end. A date that was left as it was keeps its time of day, and may be past.
func (r Right) typedEnd() (time.Time, error) {
	if !r.end.IsZero() && r.Ends == r.end.UTC().Format(time.DateOnly) {
		return r.end, nil
	}
	return futureDate(r.Ends)
}

func futureDate(text string) (time.Time, error) {
	end, err := operations.ParseTime(strings.TrimSpace(text))
	if err == nil && !end.IsZero() && end.Before(time.Now()) {
		return end, operations.Mistakef("the end date %s is not in the future", text)
	}
	return end, err
}

// addRights adds the rows to a decision, and the rights that were typed, one on each line.
func addRights(decision *operations.Decision, rows []Right, typed url.Values) error {
	decision.Ends = map[string]time.Time{}
	var hosts []string
	for _, row := range rows {
		row.addTo(decision)
		if !row.Ticked || !row.CanEnd() {
			continue
		}
		end, err := row.typedEnd()
		if err != nil {
			return err
		}
		if !end.IsZero() || !row.end.IsZero() {
			decision.Ends[row.grant] = end
		}
		if strings.HasPrefix(row.grant, "network=") {
			hosts = append(hosts, row.grant)
		}
	}
	var more []string
	for line := range strings.Lines(typed.Get("grant")) {
		if line = strings.TrimSpace(line); line != "" {
			more = append(more, line)
		}
	}
	decision.Grant = append(decision.Grant, more...)
	until, err := futureDate(typed.Get("until"))
	if err != nil || until.IsZero() {
		return err
	}
	if len(more) == 0 {
		more = hosts
	}
	for _, grant := range more {
		decision.Ends[rightIn(grant)] = until
	}
	return nil
}
