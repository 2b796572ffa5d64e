// Package alert posts to a webhook when something needs a person's attention, once for each change.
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
	schema       = "vet.alert/v1"
	maxLines     = 10
	maxLineBytes = 400

	maxAttempts = 4
	backoffUnit = 300 * time.Millisecond
	postTimeout = 15 * time.Second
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

// slackEscaper escapes the three characters that Slack treats as markup even in plain text.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// New returns an alert that is sent once for its subject, kind and identity.
func New(about Subject, kind, identity string, lines ...string) Alert {
	body, _ := json.Marshal(map[string]any{ // Plain data cannot fail to encode.
		"schema":       schema,
		"kind":         kind,
		"entry":        about,
		"time":         time.Now().UTC(),
		"text":         chatText(about, kind, lines),
		"mrkdwn":       false,
		"unfurl_links": false,
		"unfurl_media": false,
	})
	key := sha256.Sum256(fmt.Appendln(nil, about.Name, about.Image, kind, identity))
	return Alert{Key: fmt.Sprintf("%x", key), Body: string(body)}
}

// chatText returns a headline and the first lines, made safe for a chat, since a server may have written them.
func chatText(about Subject, kind string, lines []string) string {
	headline := strings.TrimSpace(fmt.Sprintf("vet: %s: %s %s", kind, about.Name, about.Version))
	if about.Owner != "" {
		headline += ", of " + about.Owner
	}
	text := append([]string{headline}, lines[:min(len(lines), maxLines)]...)
	for i, line := range text {
		text[i] = slackEscaper.Replace(safetext.Defanged(safetext.Clip(line, maxLineBytes)))
	}
	return strings.Join(text, "\n")
}

// Deliver posts the alerts that are waiting. One that cannot be delivered waits for the next call.
func Deliver(ctx context.Context, outbox Outbox, webhook string) error {
	if webhook == "" {
		return nil
	}
	return outbox.SendAlerts(ctx, func(alert Alert, signature string) error {
		return postWithRetries(ctx, webhook, alert, signature)
	})
}

func postWithRetries(ctx context.Context, webhook string, alert Alert, signature string) error {
	var err error
	for attempt := range maxAttempts {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt*attempt) * backoffUnit):
		}
		err = post(ctx, webhook, alert, signature)
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("send an alert: %w\n  next: check the webhook; the alert is kept, and sent next time", err)
}

// post sends one alert. Its errors never quote the webhook's URL, which is a secret.
func post(ctx context.Context, webhook string, alert Alert, signature string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, strings.NewReader(alert.Body))
	if err != nil {
		return errors.New("the webhook is not a URL")
	}
	request.Header = http.Header{
		"Content-Type":    {"application/json"},
		"Vet-Signature":   {signature},
		"Idempotency-Key": {alert.Key},
	}
	client := &http.Client{
		Timeout:       postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // The outer error holds the URL.
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
