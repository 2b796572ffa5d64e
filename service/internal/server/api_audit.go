package server

import (
	"encoding/json"
	"io"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

// auditFilter reads a filter on the audit log from a call's parameters.
func auditFilter(c *call) (registry.Filter, error) {
	return operations.ParseFilter(
		c.FormValue("server"), c.FormValue("user"), c.FormValue("since"), c.FormValue("until"))
}

// exportLog streams its reply. An export that fails half way has no closing line, and so does not verify.
func (s *Service) exportLog(c *call, _ none) (none, error) {
	filter, err := auditFilter(c)
	if err != nil {
		return none{}, err
	}
	c.w.Header().Set("Content-Type", "application/jsonl")
	return none{}, s.Registry.ExportLog(c.Context(), filter, struct{ io.Writer }{c.w})
}

func (s *Service) getCheckpoint(c *call, _ none) (json.RawMessage, error) {
	return s.Registry.Checkpoint(c.Context())
}

func (s *Service) verifyLog(c *call, asked wire.Checkpoints) (wire.Length, error) {
	var saved [][]byte
	for _, checkpoint := range asked.Checkpoints {
		saved = append(saved, checkpoint)
	}
	length, err := s.Registry.VerifyLog(c.Context(), saved...)
	return wire.Length{Records: length}, err
}

func (s *Service) countersign(c *call, spool registry.Spool) (wire.Length, error) {
	last, err := s.Registry.As(c.User).Countersign(c.Context(), spool)
	return wire.Length{Records: last}, err
}

func (s *Service) listKeys(*call, none) (wire.Keys, error) {
	keys, err := s.Registry.Keys()
	return wire.Keys{Keys: keys}, err
}
