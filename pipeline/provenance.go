package pipeline

import (
	"errors"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/pipeline/internal/publisher"
	"vet.invalid/vet/reports"
)

// addProvenance adds to a report what is wrong with its provenance, by itself or under the policy.
func (p *Pipeline) addProvenance(report *reports.Report) {
	findings, gaps := publisher.Check(report, p.Policy.Provenance)
	report.Findings = append(report.Findings, findings...)
	report.Coverage.AddGaps(gaps...)
}

// addPublisherSince adds to a report how its publisher differs from that of the approved release.
func addPublisherSince(approved, report *reports.Report) {
	findings, gaps := publisher.Since(approved, report)
	report.Findings = append(report.Findings, findings...)
	report.Coverage.AddGaps(gaps...)
}

// givenRoot is the policy's trusted root, as a Task carries it to a worker that does not have the file.
type givenRoot struct{ JSON, Error string }

// trustedRoot returns the root that the policy names, or in a worker, the task's. It is nil if there is none.
// A file that cannot be read stops only the checks that need it.
func (p *Pipeline) trustedRoot() *givenRoot {
	if p.Policy.Provenance.TrustedRoot == "" {
		return p.taskRoot
	}
	content, err := textfile.Read(p.Policy.Provenance.TrustedRoot)
	if err != nil {
		return &givenRoot{Error: err.Error()}
	}
	return &givenRoot{JSON: string(content)}
}

func (r *givenRoot) read() ([]byte, error) {
	if r.Error != "" {
		return nil, errors.New(r.Error)
	}
	return []byte(r.JSON), nil
}
