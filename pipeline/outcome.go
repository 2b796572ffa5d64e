package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// This file checks what a worker hands in. A worker runs strangers' code, so it is believed only in what it saw.

// workerEvents are the kinds of event that a worker has to tell.
var workerEvents = []string{
	"submitted", "resolved", "failed", "ran-again", "blocked", "phase", "download", "sandbox-start", "sandbox-end",
}

// checked returns the outcome without all that is not a worker's to say.
// The error is a registry.Mistake, for an outcome that cannot be of this task.
func (o Outcome) checked(task Task) (Outcome, error) {
	told := len(o.Events)
	o.Events = eventsOf(task, o.Events)
	if o.Error != "" {
		return Outcome{Error: safetext.Clip(o.Error, maxErrorLength), Events: o.Events}, nil
	}
	if err := checkReport(task, o.Report); err != nil {
		return Outcome{}, registry.Mistake{Reason: fmt.Errorf("the worker's outcome is refused: %w", err)}
	}
	keepObservations(o.Report)
	if dropped := told - len(o.Events); dropped > 0 {
		message := fmt.Sprintf("its worker told of %s that no worker may, so the worker may have been broken into",
			safetext.Count(dropped, "event"))
		o.Report.Coverage.AddGaps(reports.Gap{Kind: reports.GapUnread, Message: message})
	}
	return o, nil
}

// eventsOf returns those of some events that a worker may tell, each as a part of the task and of nothing else.
func eventsOf(task Task, told []registry.Event) []registry.Event {
	var events []registry.Event
	for _, event := range told {
		if !slices.Contains(workerEvents, event.Kind) {
			continue
		}
		// The log is searched by these two.
		delete(event.Detail, "user")
		if task.Old == nil || event.Detail["image"] != task.Old.Digests.Image {
			delete(event.Detail, "image")
		}
		own := registry.Event{Kind: event.Kind, Subject: task.subject(), Run: task.Run, At: event.At,
			Detail: event.Detail}
		events = append(events, own)
	}
	return events
}

// subject is what the audit log says that a task is about.
func (t Task) subject() string {
	if t.Old != nil {
		return t.Old.Name
	}
	return launch.WithoutCredentials(t.Request.Target)
}

// checkReport refuses a report that disagrees with its task, or with itself.
func checkReport(task Task, report *reports.Report) error {
	if report == nil {
		return errors.New("it has neither a report nor an error")
	}
	if err := checkName(report.Name); err != nil {
		return err
	}
	if _, err := v1.NewHash(report.Digests.Image); err != nil {
		return errors.New("it names no image")
	}
	isUpload := strings.HasPrefix(report.Source, "upload:")
	switch {
	case task.Request.Name != "" && report.Name != task.Request.Name:
		return fmt.Errorf("it is of %q, and not of %q", report.Name, task.Request.Name)
	case task.Old != nil && report.Digests.Image != task.Old.Digests.Image:
		return errors.New("it is of another image")
	case task.Old == nil && isUpload && report.Source != uploadSource(task):
		return errors.New("it is of another upload")
	case report.Digests.Surface != "" && report.Digests.Surface != surface.Digest(report.Surface):
		return errors.New("its surface does not have the digest that it names")
	case task.Sandbox.Minimum == sandbox.OwnKernel && ranOnHostsKernel(report):
		return errors.New("it ran on the worker's kernel, which the policy forbids\n  next: upgrade the workers")
	}
	return nil
}

// ranOnHostsKernel is false for a hosted server, which runs in no sandbox.
func ranOnHostsKernel(report *reports.Report) bool {
	return report.Sandbox != "" && (report.Isolation == nil || report.Isolation.Strength != sandbox.OwnKernel)
}

// keepObservations clears all of a report that comes from policy, the registry or an admin.
func keepObservations(report *reports.Report) {
	seen := report.Permissions
	*report = reports.Report{
		Schema:    reports.Schema,
		Name:      report.Name,
		Version:   report.Version,
		Owner:     report.Owner,
		Target:    report.Target,
		Source:    report.Source,
		Resolved:  report.Resolved,
		Sandbox:   report.Sandbox,
		Isolation: report.Isolation,
		Seed:      report.Seed,
		Digests:   report.Digests,
		Launch:    report.Launch,
		Surface:   report.Surface,
		Variants:  report.Variants,
		Findings:  report.Findings,
		Coverage:  report.Coverage,
		Contents:  report.Contents,
		Behaviour: report.Behaviour,
		Flows:     report.Flows,
		Labels:    report.Labels,
		Timings:   report.Timings,

		Provenance: report.Provenance,
		Permissions: reports.Permissions{
			Network:     seen.Network,
			Read:        seen.Read,
			Write:       seen.Write,
			Exec:        seen.Exec,
			Env:         seen.Env,
			App:         seen.App,
			Credentials: seen.Credentials,
			Places:      seen.Places,
			ExactPlaces: seen.ExactPlaces,
		},
	}
	for i := range report.Findings {
		report.Findings[i].Waiver = nil
	}
}

// holdToEvidence judges a worker's trace again, or else its listing, and adds each finding that its report lacks.
// The labels are those of that judgement.
func holdToEvidence(report *reports.Report, trace []byte) {
	judged := &reports.Report{}
	var observation dynamic.Observation
	if json.Unmarshal(trace, &observation) == nil {
		addObservation(judged, &observation, observation.Judge())
		report.Variants = judged.Variants
		report.Labels = judged.Labels
	} else {
		judged.Variants = report.Variants
		if report.Digests.Surface != "" {
			addSurface(judged, report.Surface)
			report.Labels = hostedLabels(report)
		}
		if len(report.Coverage.Gaps) == 0 { // a hosted server has one that says as much
			report.Coverage.AddGaps(reports.Gap{Kind: reports.GapUnread,
				Message: "its worker kept no trace of its run"})
		}
	}
	report.Findings = appendMissing(report.Findings, judged.Findings, isSameCause)
	if judged.Digests.Surface != report.Digests.Surface {
		const message = "its trace shows another surface than its worker reported"
		report.Coverage.AddGaps(reports.Gap{Kind: reports.GapListing, Message: message})
	}
	if len(report.Coverage.Gaps) == 0 {
		report.Coverage.AddGaps(judged.Coverage.AllGaps()...)
	}
}
