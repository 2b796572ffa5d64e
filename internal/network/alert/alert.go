// Package alert tells a webhook of what needs a person, once for each change.
package alert

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	schema   = "vet.alert/v1"
	tries    = 4
	maxLines = 10
)

// Alert is one message for the webhook. Alerts with the same Key are sent once.
type Alert struct{ Key, Body string }

// Outbox keeps alerts until they are sent, and signs each as it hands it to send.
type Outbox interface {
	SendAlerts(ctx context.Context, send func(alert Alert, signature string) error) error
}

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
func New(about Subject, kind, identity string, lines ...string) Alert {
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
	return Alert{Key: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, about.Name, about.Image, kind, identity))), Body: string(body)}
}

// Deliver posts the alerts that are waiting. One that cannot be delivered waits for the next call.
func Deliver(ctx context.Context, outbox Outbox, webhook string) error {
	if webhook == "" {
		return nil
	}
	return outbox.SendAlerts(ctx, func(a Alert, signature string) (err error) {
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

func post(ctx context.Context, webhook string, a Alert, signature string) error {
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
