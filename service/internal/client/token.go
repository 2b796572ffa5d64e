package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/files/textfile"
)

// renewJobTokenAfter is well within the five minutes that a token of GitHub Actions lasts. A vetting may take longer.
const renewJobTokenAfter = 2 * time.Minute

// tokenSource finds the token to send to a service.
type tokenSource struct {
	file      string
	audience  string // the service's URL
	transport http.RoundTripper

	lock      sync.Mutex
	jobToken  string
	fetchedAt time.Time
}

// token returns $VET_TOKEN, or else what the file holds, or else the identity of the job in GitHub Actions.
// With none of them, it returns the empty string.
func (s *tokenSource) token(ctx context.Context) (string, error) {
	if token := os.Getenv("VET_TOKEN"); token != "" {
		return strings.TrimSpace(token), nil
	}
	if s.file != "" {
		text, err := textfile.Read(s.file)
		if err != nil {
			return "", err
		}
		return strings.TrimSpace(string(text)), nil
	}
	if endpoint := os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"); endpoint != "" {
		return s.currentJobToken(ctx, endpoint)
	}
	return "", nil
}

// currentJobToken returns the job's OIDC token, and fetches a new one if the last is getting old.
func (s *tokenSource) currentJobToken(ctx context.Context, endpoint string) (string, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if time.Since(s.fetchedAt) < renewJobTokenAfter {
		return s.jobToken, nil
	}
	token, err := s.fetchJobToken(ctx, endpoint)
	if err != nil {
		return "", err
	}
	s.jobToken = token
	s.fetchedAt = time.Now()
	return token, nil
}

func (s *tokenSource) fetchJobToken(ctx context.Context, endpoint string) (string, error) {
	address := endpoint + "&audience=" + url.QueryEscape(s.audience)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return "", fmt.Errorf("get the job's identity: %w", err)
	}
	defer response.Body.Close()
	var reply struct{ Value string }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Value == "" {
		return "", errors.New("get the job's identity: GitHub answered " + response.Status)
	}
	return reply.Value, nil
}
