// Package account is how a person gives a shared gateway their credentials, settings and sign-ins: what is sent, and
// the client that sends it. No credential or token ever comes back.
package account

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
)

// Path is where a gateway answers GET and PATCH with a Summary.
const Path = "/account"

// MaxBytes bounds a Change and a Summary.
const MaxBytes = 1 << 20

// Change is the body of a PATCH. A value that is empty removes what was there.
type Change struct {
	Credentials map[string]string `json:"credentials,omitempty"`
	Settings    map[string]string `json:"settings,omitempty"`
	// Logins holds, by a hosted server's name, a sign-in as vet stores it, or null.
	Logins map[string]json.RawMessage `json:"logins,omitempty"`
}

// Summary is what a gateway knows of a person.
type Summary struct {
	User        string            `json:"user"`
	Groups      []string          `json:"groups"`
	Credentials []string          `json:"credentials"` // only their names
	Settings    map[string]string `json:"settings"`
	// Hosted holds, by name, the servers that the person can sign in to.
	Hosted map[string]Hosted `json:"hosted"`
}

// Hosted is a server behind OAuth, as it is approved.
type Hosted struct {
	URL    string        `json:"url"`
	SignIn launch.SignIn `json:"sign_in"`
}

// Send makes a change, which may be empty, at the gateway with some origin. client must put the person's token in.
func Send(ctx context.Context, client *http.Client, origin string, change Change) (Summary, error) {
	body, err := json.Marshal(change)
	if err != nil {
		return Summary{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPatch, origin+Path, bytes.NewReader(body))
	if err != nil {
		return Summary{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return Summary{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, MaxBytes))
	if err != nil {
		return Summary{}, err
	}
	switch response.StatusCode {
	case http.StatusOK:
		var summary Summary
		err := json.Unmarshal(reply, &summary)
		return summary, err
	case http.StatusNotFound:
		return Summary{}, errors.New("this gateway has no accounts: all its users share its credentials")
	}
	const shownBytes = 300
	why := safetext.Line(safetext.Clip(strings.TrimSpace(string(reply)), shownBytes))
	return Summary{}, fmt.Errorf("the gateway answered %d: %s", response.StatusCode, why)
}
