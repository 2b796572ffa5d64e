package pipeline

import (
	"slices"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/reports"
)

// health is how well a server worked when it was examined.
type health struct {
	listed         bool // it started, and its listing was read
	tools, working int  // a tool works if it gave a good result, or got as far as its upstream
	grave          int  // findings
	said           launch.Lack
	inReplies      bool // a reply says that it lacks something, though perhaps not as an error
}

func healthOf(examined examination) health {
	report := examined.report
	printed, replied := examined.seen.observation.Complaints()
	h := health{
		listed:    report.Digests.Surface != "" && !report.Coverage.HasGap(reports.GapListing),
		tools:     report.Coverage.Tools,
		grave:     len(graveFindings(report)),
		said:      launch.LackIn(printed + "\n" + replied),
		inReplies: !launch.LackIn(replied).IsEmpty(),
	}
	for _, tool := range report.Coverage.PerTool {
		if tool.Outcome == reports.ToolSucceeded || tool.Outcome == reports.ToolReachedUpstream {
			h.working++
		}
	}
	return h
}

func graveFindings(report *reports.Report) []reports.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f reports.Finding) bool {
		return !f.Severity.AtLeast(reports.High)
	})
}

// isSound reports whether all of a server works. What it only printed does not count: many warn of a native module
// that they can do without.
func (h health) isSound() bool { return h.listed && h.working == h.tools && !h.inReplies }

// lack returns what a server that is not sound is taken to be without. If nothing of it works, that may be a part.
func (h health) lack() launch.Lack {
	lack := h.said
	lack.Part = lack.Part || h.working == 0
	return lack
}

// showsMoreThan reports whether an examination got further than an earlier one, or found more that is grave.
func (h health) showsMoreThan(earlier health) bool {
	startedAtLast := h.listed && !earlier.listed
	stoppedComplaining := h.listed && earlier.inReplies && !h.inReplies
	return startedAtLast || stoppedComplaining || h.working > earlier.working || h.grave > earlier.grave
}
