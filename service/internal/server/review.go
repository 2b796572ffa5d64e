package server

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/desk"
)

// review is all that an admin sees of one submission.
type review struct {
	registry.Entry
	Report       *reports.Report
	Rights       []choice
	Tools        []choice
	Basis        string // a digest of the choices, so that a form is not applied to others than it showed
	Blocking     []reports.Finding
	Waivable     []reports.Finding
	Endorsements []registry.Endorsement
	Versions     []desk.Listed
	Rescans      []registry.PastResult
	Snippets     []snippet
	Problem      string
	Typed        func(field string) string

	second string // the endorsement that the choices are of, if any
}

// choice is a right or a tool that an approval may keep.
type choice struct {
	Number      int
	Kind, Value string
	Kept        bool
}

type snippet struct{ Client, File, Text string }

func (s *Service) loadReview(c *call) (*review, error) {
	d, ctx := s.deskOf(c.User), c.Context()
	entry, err := s.Registry.Find(ctx, "#"+c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	v := &review{Entry: entry, Typed: c.PostFormValue}
	if v.Report, err = s.Registry.Report(ctx, entry); err != nil {
		return nil, err
	}
	if v.Endorsements, err = s.Registry.Endorsements(ctx, entry); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(v.Endorsements, func(e registry.Endorsement) bool { return e.By != c.User }); at >= 0 {
		v.second = v.Endorsements[at].ID
	}
	proposed, err := d.Proposed(ctx, entry, v.Report, v.second)
	add := func(to *[]choice, kind, value string, kept bool) {
		*to = append(*to, choice{len(v.Rights) + len(v.Tools), kind, value, kept})
	}
	for _, right := range policy.Spelt(proposed) {
		kind, value, _ := strings.Cut(right, "=")
		add(&v.Rights, kind, value, true)
	}
	for _, tool := range surface.Tools(v.Report.Surface) {
		add(&v.Tools, "tool", tool.Name, !slices.Contains(proposed.Withheld, tool.Name))
	}
	v.Basis = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, proposed, v.Tools)))
	return v, err
}

func (s *Service) showReview(c *call, status int, problem string) error {
	v, err := s.loadReview(c)
	if err != nil {
		return err
	}
	var errs [2]error
	v.Versions, errs[0] = s.deskOf(c.User).List(c.Context(), registry.Query{Name: v.Name, Limit: 20})
	v.Rescans, errs[1] = s.Registry.PastResults(c.Context(), v.Name, 10)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	v.Problem, v.Blocking = problem, s.Policy.Blocking(v.Report.Findings)
	v.Waivable = slices.DeleteFunc(slices.Clone(v.Report.Findings), func(f reports.Finding) bool { return f.Waiver != nil || !f.Severity.AtLeast(reports.Medium) })
	if v.Signed {
		v.Snippets = s.snippetsFor(v.Name)
	}
	if problem != "" && c.PostFormValue("action") == desk.Approve && c.PostFormValue("basis") == v.Basis {
		for _, choices := range [][]choice{v.Rights, v.Tools} {
			for i := range choices {
				choices[i].Kept = isTicked(c, choices[i])
			}
		}
	}
	return s.render(c, status, "review", strings.TrimSpace(v.Name+" "+v.Version), v)
}

func (s *Service) snippetsFor(name string) (snippets []snippet) {
	for _, clientName := range clientconfig.Names() {
		client, _ := clientconfig.Named(clientName)
		text, _ := client.Merge(nil, []clientconfig.Entry{{Name: name, Command: []string{"vet", "run", name, "--registry", s.URL}}})
		snippets = append(snippets, snippet{clientName, client.File, string(text)})
	}
	return snippets
}

func isTicked(c *call, one choice) bool {
	return slices.Contains(c.PostForm["keep"], strconv.Itoa(one.Number))
}

func (s *Service) takeDecision(c *call) error {
	v, err := s.loadReview(c)
	if err != nil {
		return err
	}
	decision := desk.Decision{Action: c.PostFormValue("action"), Reason: c.PostFormValue("reason"), Finding: c.PostFormValue("finding"), Second: v.second}
	if decision.Until, err = desk.ParseTime(c.PostFormValue("until")); decision.Action == desk.Approve {
		decision.Grant = strings.FieldsFunc(c.PostFormValue("grant"), func(r rune) bool { return r == '\n' || r == '\r' })
		for i := range decision.Grant {
			decision.Grant[i] = strings.TrimSpace(decision.Grant[i])
		}
		for _, one := range slices.Concat(v.Rights, v.Tools) {
			if ticked := isTicked(c, one); one.Kept && !ticked {
				decision.Drop = append(decision.Drop, one.Kind+"="+one.Value)
			} else if !one.Kept && ticked {
				decision.Grant = append(decision.Grant, one.Kind+"="+one.Value)
			}
		}
		if c.PostFormValue("basis") != v.Basis {
			err = mistake("its rights were changed while this page was open; look at them again")
		}
	}
	if err == nil {
		_, err = s.decide(c.Context(), c.User, fmt.Sprint("#", v.ID), decision)
	}
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusConflict {
		problem, _, _ := strings.Cut(err.Error(), "\n  next:") // which is for the command line
		return s.showReview(c, status, problem)
	} else if err == nil {
		http.Redirect(c.w, c.Request, fmt.Sprint("/entries/", v.ID), http.StatusSeeOther)
	}
	return err
}
