package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
)

// none is the body of a request that has none, and of a reply that its handler has written itself.
type none struct{}

// api returns a route that takes and gives JSON, and describes itself.
func api[Body, Reply any](pattern string, role access.Role, summary string, serve func(*call, Body) (Reply, error), query ...string) route {
	doc := &operation{summary: summary, query: query, body: reflect.TypeFor[Body](), reply: reflect.TypeFor[Reply]()}
	doc.takesArchive = doc.reply == reflect.TypeFor[desk.Upload]()
	return route{pattern: strings.Replace(pattern, " ", " "+desk.API, 1), role: role, doc: doc, serve: func(c *call) error {
		var body Body
		if doc.body != reflect.TypeFor[none]() {
			decoder := json.NewDecoder(c.Body)
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&body); statusOf(err) == http.StatusRequestEntityTooLarge {
				return err
			} else if err != nil {
				return mistake("the body is not the JSON that this takes: %v", err)
			}
		}
		reply, err := serve(c, body)
		if err != nil || doc.reply == reflect.TypeFor[none]() {
			return err
		}
		return writeJSON(c.w, reply)
	}}
}

func writeJSON(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}

func (s *Service) apiRoutes() []route {
	reading := s.reading()
	return []route{
		api("GET /openapi.json", access.Anyone, "This description", func(*call, none) (map[string]any, error) { return s.describe() }),
		api("GET /keys", access.Anyone, "The public keys, oldest first", func(*call, none) (desk.Keys, error) {
			keys, err := s.Registry.Keys()
			return desk.Keys{Keys: keys}, err
		}),
		api("GET /me", access.Reader, "Who the token names", func(c *call, _ none) (access.Caller, error) { return c.Caller, nil }),

		api("GET /entries", reading, "List entries", s.listEntries, "search", "status", "package", "offset", "limit"),
		api("GET /entries/{reference}", reading, "An entry's report. A reference is NAME, NAME@VERSION, NAME@sha256:PREFIX or #ID", func(c *call, _ none) (*reports.Report, error) {
			return s.deskOf(c.User).Report(c.Context(), c.PathValue("reference"))
		}),
		api("GET /entries/{reference}/evidence/{kind}", reading, "An entry's trace, cyclonedx or spdx", func(c *call, _ none) (json.RawMessage, error) {
			return s.deskOf(c.User).Evidence(c.Context(), c.PathValue("reference"), c.PathValue("kind"))
		}),
		api("GET /entries/{reference}/diff", reading, "What changed since another entry, or the one signed last", func(c *call, _ none) (*reports.Diff, error) {
			return s.deskOf(c.User).Diff(c.Context(), c.FormValue("from"), c.PathValue("reference"))
		}, "from"),
		api("GET /entries/{reference}/approval", reading, "Verify an entry, and give its approval", func(c *call, _ none) (*registry.Approval, error) {
			return s.deskOf(c.User).Verify(c.Context(), c.PathValue("reference"))
		}),
		api("POST /entries/{reference}/decisions", access.Admin, "Approve, reject, revoke or waive", func(c *call, d desk.Decision) (*desk.Decided, error) {
			return s.decide(c.Context(), c.User, c.PathValue("reference"), d)
		}),
		api("POST /comparisons", reading, "Compare a dry run's report with what is approved. Nothing is stored", s.compare),

		api("POST /uploads", access.Submitter, "Upload a tar archive, to submit", s.upload),
		api("POST /submissions", access.Submitter, "Queue a target for vetting", s.submit),
		api("GET /submissions/{id}", access.Reader, "How far a submission has got", func(c *call, _ none) (*jobs.Submission, error) {
			return s.submission(c.Context(), c.PathValue("id"))
		}),
		api("POST /rescans", access.Admin, "Re-scan, and answer when that is done", func(c *call, asked desk.Names) (*reports.Rescan, error) {
			return s.deskOf(c.User).Rescan(c.Context(), asked.Names, rescanParallel)
		}),

		api("GET /audit/export", access.Admin, "Signed records, one on each line, and a signed closing", s.exportLog, "server", "user", "since", "until"),
		api("GET /audit/checkpoint", access.Admin, "A signed note of the last record", func(c *call, _ none) (json.RawMessage, error) {
			return s.Registry.Checkpoint(c.Context())
		}),
		api("POST /audit/verifications", access.Admin, "Verify the whole log", s.verifyLog),
		api("POST /audit/spools", access.Reader, "Countersign a gateway's records", func(c *call, spool registry.Spool) (desk.Length, error) {
			last, err := s.Registry.As(c.User).Countersign(c.Context(), spool)
			return desk.Length{Records: last}, err
		}),

		api("GET /tokens", access.Admin, "List the tokens in force", func(c *call, _ none) (desk.Tokens, error) {
			tokens, err := s.tokens.List(c.Context())
			return desk.Tokens{Tokens: tokens}, err
		}),
		api("POST /tokens", access.Admin, "Make a token", func(c *call, asked access.Token) (*access.Token, error) {
			return s.deskOf(c.User).CreateToken(c.Context(), asked)
		}),
		api("DELETE /tokens/{id}", access.Admin, "Revoke a token", func(c *call, _ none) (none, error) {
			return none{}, s.deskOf(c.User).RevokeToken(c.Context(), c.PathValue("id"))
		}),
	}
}

// number reads a parameter that is not negative, with a default and a maximum.
func number(c *call, name string, usual, most int) (int, error) {
	value, err := strconv.Atoi(cmp.Or(c.FormValue(name), strconv.Itoa(usual)))
	if err != nil || value < 0 {
		return 0, mistake("%s must be a whole number", name)
	}
	return min(cmp.Or(value, usual), most), nil
}

// page reads one more than it returns, to learn whether there are more.
func (s *Service) page(c *call, q registry.Query) (desk.Entries, error) {
	size := q.Limit
	q.Limit++
	listed, err := s.deskOf(c.User).List(c.Context(), q)
	return desk.Entries{Entries: listed[:min(size, len(listed))], More: len(listed) > size}, err
}

func (s *Service) listEntries(c *call, _ none) (desk.Entries, error) {
	offset, offsetErr := number(c, "offset", 0, 1<<30)
	limit, err := number(c, "limit", 100, 1000)
	if err = errors.Join(offsetErr, err); err != nil {
		return desk.Entries{}, err
	}
	return s.page(c, registry.Query{Text: c.FormValue("search"), Status: reports.Status(c.FormValue("status")), Package: c.FormValue("package"), Offset: offset, Limit: limit})
}

func (s *Service) compare(c *call, asked desk.Comparison) (compared desk.Comparison, err error) {
	if asked.Report == nil {
		return compared, mistake("there is no report to compare")
	}
	dryRun := s.deskOf(c.User)
	dryRun.Registry, compared.Report = nil, asked.Report
	compared.Predecessor, err = dryRun.AddHistory(c.Context(), compared.Report)
	return compared, err
}

func filterOf(c *call) (registry.Filter, error) {
	return desk.ParseFilter(c.FormValue("server"), c.FormValue("user"), c.FormValue("since"), c.FormValue("until"))
}

func (s *Service) exportLog(c *call, _ none) (none, error) {
	filter, err := filterOf(c)
	if err != nil {
		return none{}, err
	}
	c.w.Header().Set("Content-Type", "application/jsonl")
	// An export that fails half way has no closing line, and so does not verify.
	return none{}, s.Registry.ExportLog(c.Context(), filter, struct{ io.Writer }{c.w})
}

func (s *Service) verifyLog(c *call, asked desk.Checkpoints) (desk.Length, error) {
	var saved [][]byte
	for _, checkpoint := range asked.Checkpoints {
		saved = append(saved, checkpoint)
	}
	length, err := s.Registry.VerifyLog(c.Context(), saved...)
	return desk.Length{Records: length}, err
}
