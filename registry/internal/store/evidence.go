package store

import (
	"encoding/json"
	"fmt"

	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/reports"
)

// DamageError says that a blob of an entry is missing, or is not what was stored.
type DamageError struct {
	Entry Entry
	Part  string // such as "report"
	Cause error
}

func (d *DamageError) Error() string {
	return fmt.Sprintf("the %s of %s (#%d) is damaged: %v\n"+
		"  next: copy that blob back from a backup; or revoke or reject #%[3]d, and submit the server again",
		d.Part, d.Entry, d.Entry.ID, d.Cause)
}

// Report returns an entry's report as it was stored. If it cannot be read, the error is a *DamageError.
func (r Reader) Report(e Entry) (*reports.Report, error) {
	report, err := r.ReportAt(e.refs.Report)
	if err != nil {
		return nil, &DamageError{Entry: e, Part: "report", Cause: err}
	}
	return report, nil
}

// ReportAt returns the report that is stored under a digest.
func (r Reader) ReportAt(digest string) (*reports.Report, error) {
	raw, err := r.Blobs.Get(digest)
	if err != nil {
		return nil, err
	}
	report := &reports.Report{}
	return report, json.Unmarshal(raw, report)
}

// Recipe returns what was stored with an entry so that it can be run and fetched again.
func (r Reader) Recipe(e Entry) ([]byte, error) { return r.attachment(e, e.refs.Recipe, "recipe") }

// SBOM returns an entry's bill of materials.
func (r Reader) SBOM(e Entry) ([]byte, error) { return r.attachment(e, e.refs.SBOM, "SBOM") }

// Trace returns the record of an entry's run.
func (r Reader) Trace(e Entry) ([]byte, error) { return r.attachment(e, e.refs.Trace, "trace") }

func (r Reader) attachment(e Entry, digest, what string) ([]byte, error) {
	if digest == "" {
		return nil, refusal.Mistakef("%s has no %s", e, what)
	}
	return r.Blobs.Get(digest)
}

// PutEvidence stores the blobs of a submission, but for those that are empty.
func (s *Store) PutEvidence(sbom, trace, recipe []byte) (Evidence, error) {
	var evidence Evidence
	var err error
	if evidence.SBOM, err = s.putUnlessEmpty(sbom); err != nil {
		return Evidence{}, err
	}
	if evidence.Trace, err = s.putUnlessEmpty(trace); err != nil {
		return Evidence{}, err
	}
	if evidence.Recipe, err = s.putUnlessEmpty(recipe); err != nil {
		return Evidence{}, err
	}
	return evidence, nil
}

func (s *Store) putUnlessEmpty(content []byte) (digest string, err error) {
	if len(content) == 0 {
		return "", nil
	}
	return s.Blobs.Put(content)
}
