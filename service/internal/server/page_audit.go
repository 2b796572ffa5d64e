package server

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wording"
)

// auditPage shows the newest records that a filter picks.
type auditPage struct {
	Topics  []wording.Topic
	Records []registry.Record
	Older   string
}

func (s *Service) showAudit(c *call) error {
	page := auditPage{Topics: wording.Topics()}
	filter, err := auditPageFilter(c)
	if status, isUsers := c.noteProblem(err); isUsers {
		return c.render(status, "audit", "Audit log", page)
	}
	if page.Records, err = s.readRecords(c, filter); err != nil {
		return err
	}
	if len(page.Records) == filter.Limit {
		page.Older = c.linkWith("before", page.Records[len(page.Records)-1].Seq)
	}
	return c.render(http.StatusOK, "audit", "Audit log", page)
}

func (s *Service) readRecords(c *call, filter registry.Filter) ([]registry.Record, error) {
	var records []registry.Record
	err := s.Registry.ReadLog(c.Context(), filter, func(record registry.Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}

// auditPageFilter reads the page's form. Its errors are all the user's.
func auditPageFilter(c *call) (registry.Filter, error) {
	filter, err := auditFilter(c)
	if err != nil {
		return filter, err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return filter, operations.Mistakef("the first date is after the last")
	}
	if key := c.FormValue("kind"); key != "" {
		topic, isKnown := wording.TopicNamed(key)
		if !isKnown {
			return filter, operations.Mistakef("there is no kind of record %q", safetext.Clip(key, 40))
		}
		filter.Kinds = topic.Kinds
	}
	// The text is sought as a record's JSON spells it.
	spelled, _ := json.Marshal(safetext.Clip(strings.TrimSpace(c.FormValue("text")), 200)) // a string cannot fail
	filter.Mentions = string(spelled[1 : len(spelled)-1])
	filter.Image = strings.ToLower(filter.Image)
	filter.IgnoresCase = true
	filter.Before, _ = strconv.ParseInt(c.FormValue("before"), 10, 64) // with none, it starts at the newest
	filter.Limit = 2 * pageSize
	filter.NewestFirst = true
	return filter, nil
}
