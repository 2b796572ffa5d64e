package server

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/drift"
	"vet.invalid/vet/service/internal/operations"
)

const (
	// driftKept is how long a page shows what a re-scan found. Whatever is still so is found again each night.
	driftKept     = 30 * 24 * time.Hour
	driftPageSize = 20
)

// driftCard is what re-scans found of one entry, with where to decide on it.
type driftCard struct {
	drift.Finding
	Now        registry.Entry
	Candidates []candidateCard
}

type candidateCard struct {
	drift.Other
	Now registry.Entry
}

// rescansPage shows what re-scans found, and their runs.
type rescansPage struct {
	Cards          []driftCard
	Previous, Next string
	Runs           []registry.PastRescan
	Asked          askedRescan
}

func (s *Service) showRescans(c *call) error { return s.renderRescans(c, http.StatusOK) }

func (s *Service) renderRescans(c *call, status int) error {
	// This is read first, so that a re-scan which has ended is shown with all that it found.
	asked, err := loadAskedRescan(c.Context(), s.db)
	if err != nil {
		return err
	}
	page := rescansPage{Asked: asked}
	offset, err := c.number("offset", 0, maxOffset)
	if err != nil {
		return err
	}
	findings, err := s.loadDrift(c, "")
	if err != nil {
		return err
	}
	findings = findings[min(offset, len(findings)):]
	page.Previous, page.Next = c.neighbours("offset", offset, driftPageSize, len(findings) > driftPageSize)
	if page.Cards, err = s.cardsOf(c, findings); err != nil {
		return err
	}
	if page.Runs, err = s.Registry.PastRescans(c.Context(), 14); err != nil {
		return err
	}
	if page.Asked.By != "" {
		c.reloadSoon()
	}
	return c.render(status, "rescans", "Re-scans", page)
}

// loadDrift returns what re-scans have lately found under a name, or with none, under all.
func (s *Service) loadDrift(c *call, name string) ([]drift.Finding, error) {
	results, err := s.Registry.NotableResults(c.Context(), name, time.Now().Add(-driftKept))
	return drift.Gather(results), err
}

// cardsOf returns a page of cards, from the first of some findings.
func (s *Service) cardsOf(c *call, findings []drift.Finding) ([]driftCard, error) {
	var cards []driftCard
	for _, finding := range findings[:min(len(findings), driftPageSize)] {
		entry, err := s.Registry.Find(c.Context(), operations.ReferenceTo(finding.Entry))
		if err != nil {
			return nil, err
		}
		card := driftCard{Finding: finding, Now: entry}
		for _, other := range finding.Others {
			candidate, err := s.Registry.Find(c.Context(), entry.Name+"@"+other.Image)
			if err != nil && !errors.Is(err, registry.ErrNotFound) {
				return nil, err
			}
			card.Candidates = append(card.Candidates, candidateCard{Other: other, Now: candidate})
		}
		cards = append(cards, card)
	}
	return cards, nil
}

// takeRescanForm starts a re-scan of one server, or of all. It goes on whether or not the browser stays.
func (s *Service) takeRescanForm(c *call) error {
	err := s.askForRescan(c, strings.TrimSpace(c.PostFormValue("name")))
	if status, isUsers := c.noteProblem(err); isUsers {
		return s.renderRescans(c, status)
	}
	if err != nil {
		return err
	}
	c.redirect("/rescans")
	return nil
}

func (s *Service) askForRescan(c *call, name string) error {
	if name == "" {
		return s.queueRescan(c.Context(), c.User, "")
	}
	entry, err := s.Registry.FindSigned(c.Context(), name)
	if errors.Is(err, registry.ErrNotFound) {
		return registry.Mistake{Reason: errors.New(err.Error())}
	}
	if err != nil {
		return err
	}
	if !entry.Signed {
		return operations.Mistakef("%s is %s, and only approved servers are re-scanned", entry.Name, entry.Status)
	}
	return s.queueRescan(c.Context(), c.User, name)
}
