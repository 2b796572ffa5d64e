// Package alert tells a webhook of what needs a person, once for each change.
package alert

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const (
	schema   = "vet.alert/v1"
	tries    = 4
	maxLines = 10
)

// Subject is the entry that an alert is about.
type Subject struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Image   string `json:"image"`
	Owner   string `json:"owner"`
}

// Slack obeys these three even in plain text.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// New returns an alert that is sent once for its subject, kind and identity.
func New(about Subject, kind, identity string, lines ...string) registry.Alert {
	text := []string{strings.TrimSpace(fmt.Sprintf("vet: %s: %s %s", kind, about.Name, about.Version))}
	if about.Owner != "" {
		text[0] += ", of " + about.Owner
	}
	text = append(text, lines[:min(len(lines), maxLines)]...)
	for i, line := range text {
		text[i] = slackText.Replace(safetext.Unlinked(safetext.Clip(line, 400)))
	}
	body, _ := json.Marshal(map[string]any{
		"schema": schema, "kind": kind, "entry": about, "time": time.Now().UTC(),
		"text": strings.Join(text, "\n"), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
	return registry.Alert{Key: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, about.Name, about.Image, kind, identity))), Body: string(body)}
}

// OfRescan returns one alert for each thing found upstream, and for each new thing in the approved image.
func OfRescan(r reports.RescanResult) (alerts []registry.Alert) {
	about := Subject{r.Name, r.Version, r.Image, r.Owner}
	startsCandidate := func(c reports.Change) bool { return c.Kind == reports.Update || c.Kind == reports.Drift }
	var groups [][]reports.Change
	for _, change := range r.Changes {
		if last := len(groups) - 1; last >= 0 && !startsCandidate(change) && (startsCandidate(groups[last][0]) || r.Revoked) {
			groups[last] = append(groups[last], change)
		} else {
			groups = append(groups, []reports.Change{change})
		}
	}
	candidates := slices.Clone(r.Candidates)
	for _, group := range groups {
		kind, identity, lines := group[0].Kind, group[0].Message, []string(nil)
		for _, change := range group {
			lines = append(lines, change.Message)
		}
		if startsCandidate(group[0]) {
			identity, _, _ = strings.Cut(identity, ";") // what was found, and not what has since become of it
			identity, candidates = identity+candidates[0].Image+candidates[0].Summary, candidates[1:]
		} else if r.Revoked {
			kind = "revoked"
		}
		alerts = append(alerts, New(about, kind, identity, lines...))
	}
	return alerts
}

// Deliver posts the alerts that are waiting. One that cannot be delivered waits for the next call.
func Deliver(ctx context.Context, r *registry.Registry, webhook string) error {
	if webhook == "" {
		return nil
	}
	return r.SendAlerts(ctx, func(a registry.Alert, signature string) (err error) {
		for try := range tries {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(time.Duration(try*try) * 300 * time.Millisecond):
			}
			if err = post(ctx, webhook, a, signature); err == nil {
				return nil
			}
		}
		return fmt.Errorf("send an alert: %w\n  next: check the webhook; the alert is kept, and sent next time", err)
	})
}

func post(ctx context.Context, webhook string, a registry.Alert, signature string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, strings.NewReader(a.Body))
	if err != nil {
		return errors.New("the webhook is not a URL")
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Vet-Signature": {signature}, "Idempotency-Key": {a.Key}}
	client := &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which is a secret
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
