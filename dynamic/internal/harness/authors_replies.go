package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
)

// overridesOf returns the manifest's replies as the fake internet takes them.
func overridesOf(replies manifest.Replies) []fakenet.Override {
	var overrides []fakenet.Override
	for _, given := range replies {
		contentType := "text/plain; charset=utf-8"
		if json.Valid([]byte(given.Body)) {
			contentType = "application/json"
		}
		overrides = append(overrides, fakenet.Override{
			Requests: given.Requests(),
			Reply: fakenet.Reply{
				Status:      cmp.Or(given.Status, http.StatusOK),
				ContentType: cmp.Or(given.ContentType, contentType),
				Body:        string(given.Body),
			},
		})
	}
	return overrides
}

// repliesScenario uses and probes the tools again while their upstream answers as the author says. The
// author may be hostile, so this comes last and in sandboxes of its own: all else has been seen without them.
func (h *harness) repliesScenario(ctx context.Context) error {
	if len(h.authorsReplies) == 0 {
		return nil
	}
	var affected []*tool
	under := conditions{scenario: trace.ScenarioReplies, client: firstClient, replies: h.authorsReplies}
	err := h.runScenario(ctx, "running it with its author's replies", under, func(d *driver) {
		affected = d.useWithAuthorsReplies()
		d.repairAll(affected)
		d.provokeAll(affected)
		d.fetchContent(d.trace.Listings[0].Surface)
	})
	if err != nil || len(affected) == 0 {
		return err
	}
	under = conditions{scenario: trace.ScenarioProbe, client: probeClient, replies: h.authorsReplies}
	return h.runScenario(ctx, "probing it with its author's replies", under, func(d *driver) {
		for _, t := range affected {
			d.probe(t)
		}
		d.noteProbesCutShort()
	})
}

// useWithAuthorsReplies calls each tool once, and returns those that were given one of the
// author's replies, or that had no good result before and so may have lacked what another now shows.
func (d *driver) useWithAuthorsReplies() []*tool {
	var affected []*tool
	for _, t := range d.tools {
		wasGood := t.good
		shaped := t.replies
		t.replies = nil
		call, _ := d.use(t, t.bestPlan, trace.IntentFirst)
		if call.ID == 0 {
			continue
		}
		d.awaitQuiet()
		if wasGood && !slices.ContainsFunc(d.session.overrides.Exchanges(), d.isAuthors) {
			t.replies = shaped
			continue
		}
		t.good = call.Outcome == trace.Succeeded
		t.exercised = t.exercised || t.good
		affected = append(affected, t)
	}
	return affected
}

// isAuthors reports whether the manifest has a reply to a request.
func (h *harness) isAuthors(exchange fakenet.Exchange) bool {
	return slices.ContainsFunc(h.authorsReplies, func(given fakenet.Override) bool {
		return given.Requests.MatchString(exchange.Request)
	})
}
