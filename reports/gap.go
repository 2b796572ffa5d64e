package reports

import (
	"fmt"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
)

// Gap is something that vet should have seen and did not. Any gap bars a pass.
type Gap struct {
	Kind GapKind `json:"kind"`
	Tool string  `json:"tool,omitempty"` // set for a GapTool
	// Message is for people. Its later lines quote the server, or say what to do next.
	Message string `json:"message"`
}

// GapKind says what went unseen. Code decides by the kind, and never by the message.
type GapKind string

// The kinds of gap. A later release may add more.
const (
	GapTool          GapKind = "tool"           // one tool was not exercised
	GapNotStarted    GapKind = "not-started"    // the server did not start
	GapDependencies  GapKind = "dependencies"   // it did not start, as when a dependency has changed under it
	GapListing       GapKind = "listing"        // what it advertises could not be listed
	GapRuntime       GapKind = "runtime"        // it lacks a program or an interpreter that could not be supplied
	GapInstallScript GapKind = "install-script" // an install script did not end, or did not make its part
	GapCutShort      GapKind = "cut-short"      // a limit of time or size ended a run early
	GapUnread        GapKind = "unread"         // an event, a message or a request could not be read
	GapFiles         GapKind = "files"          // some files were not scanned
	GapAdvisories    GapKind = "advisories"     // its packages were not held against the advisories
	GapHosted        GapKind = "hosted"         // it runs on someone else's machine
	GapLogin         GapKind = "login"          // it lists nothing without a login
	GapPredecessor   GapKind = "predecessor"    // it could not be compared with the approved version
	GapProvenance    GapKind = "provenance"     // who published it could not be checked, and that matters
	GapSecondOpinion GapKind = "second-opinion" // the policy's language model did not judge all of its text
	GapUnknown       GapKind = "unknown"        // it was stored by a release whose gaps had no kind
)

// String returns the gap as people read it.
func (g Gap) String() string {
	if g.Kind == GapTool {
		return fmt.Sprintf("tool %q: %s", g.Tool, g.Message)
	}
	return g.Message
}

// GapsOf returns a gap of one kind for each message.
func GapsOf(kind GapKind, messages ...string) []Gap {
	var gaps []Gap
	for _, message := range messages {
		gaps = append(gaps, Gap{Kind: kind, Message: message})
	}
	return gaps
}

// AddGaps records gaps, both as sentences in Gaps and with their kinds in GapDetails.
func (c *Coverage) AddGaps(gaps ...Gap) {
	c.GapDetails = append(c.AllGaps(), gaps...)
	for _, gap := range gaps {
		c.Gaps = append(c.Gaps, gap.String())
	}
}

// AllGaps returns a Gap for each sentence in Gaps, also in a report that was stored without GapDetails.
func (c Coverage) AllGaps() []Gap {
	if len(c.GapDetails) == len(c.Gaps) {
		return slices.Clone(c.GapDetails)
	}
	var gaps []Gap
	for _, sentence := range c.Gaps {
		gaps = append(gaps, upgradeGap(sentence))
	}
	return gaps
}

// HasGap reports whether there is a gap of some kind.
func (c Coverage) HasGap(kind GapKind) bool {
	return slices.ContainsFunc(c.AllGaps(), func(gap Gap) bool { return gap.Kind == kind })
}

// gapSentences returns the gaps as people read them. Tools that failed in the same words share one sentence.
func (c Coverage) gapSentences() []string {
	gaps := c.AllGaps()
	toolsByMessage := map[string][]string{}
	for _, gap := range gaps {
		if gap.Kind == GapTool {
			toolsByMessage[gap.Message] = append(toolsByMessage[gap.Message], fmt.Sprintf("%q", gap.Tool))
		}
	}
	var sentences []string
	told := map[string]bool{}
	for _, gap := range gaps {
		tools := toolsByMessage[gap.Message]
		switch {
		case gap.Kind != GapTool || len(tools) == 1:
			sentences = append(sentences, gap.String())
		case !told[gap.Message]:
			told[gap.Message] = true
			sentences = append(sentences, fmt.Sprintf("tools %s: %s", safetext.List(tools, 3), gap.Message))
		}
	}
	return sentences
}
