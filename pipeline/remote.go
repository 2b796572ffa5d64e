package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// examineRemote lists what a hosted server advertises. It calls no tool: that would act on the real thing.
func (s *submission) examineRemote(ctx context.Context) error {
	s.Progress("listing the remote server")
	address, err := url.Parse(s.pinned.Remote)
	if err != nil {
		return err
	}
	r, shown := s.report, launch.WithoutCredentials(s.pinned.Remote)
	r.Launch = reports.Launch{Transport: shown}
	header, err := s.remoteHeaders(ctx, address.Hostname())
	if err != nil {
		return err
	}
	life, hangUp := context.WithCancel(ctx)
	defer hangUp()
	greeting, cancel := context.WithTimeout(life, time.Duration(s.Policy.Limits.Start))
	defer cancel()
	client := &http.Client{Transport: confine.Transport{Inner: http.DefaultTransport}, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if next.URL.Host != address.Host || next.URL.Scheme != address.Scheme || len(before) > 3 {
			return fmt.Errorf("it redirects to %s", next.URL.Host)
		}
		return nil
	}}
	peer := mcpwire.Peer{Name: "claude-code", Version: "2.1.14", Hear: func(string, json.RawMessage) any { return nil }, Noise: func([]byte) {}}
	session, opening, err := mcpwire.OpenHTTP(greeting, func() *mcpwire.HTTP { return mcpwire.NewHTTP(life, client, s.pinned.Remote, header) }, peer)
	r.Permissions.Network = []string{net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))}
	r.Coverage.Gaps = []string{"its behaviour cannot be seen: it runs on someone else's machine, and can change at any time"}
	var refusal *mcpwire.Error
	if errors.As(err, &refusal) && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden) {
		r.Coverage.Gaps = append(r.Coverage.Gaps, "it lists nothing without a login\n  next: give one that may only list, as in --header 'Authorization: Bearer ${TOKEN}'")
		return nil
	} else if err != nil {
		return fmt.Errorf("reach %s: %s\n  next: check the URL, which usually ends in /mcp or /sse", shown, strings.ReplaceAll(err.Error(), s.pinned.Remote, shown))
	}
	listing := session.List(life, opening, time.Duration(s.Policy.Limits.Call), nil)
	r.Coverage.Gaps = append(r.Coverage.Gaps, listing.Gaps...)
	addListing(r, listing.Surface)
	return nil
}

var variableReference = regexp.MustCompile(`\$\{(\w+)\}`)

func splitHeader(line string) (name, template string) {
	name, template, _ = strings.Cut(line, ":")
	return http.CanonicalHeaderKey(name), strings.TrimSpace(template)
}

func checkHeaders(lines []string) error {
	for _, line := range lines {
		name, template := splitHeader(line)
		if !httpguts.ValidHeaderFieldName(name) || template == "" || !variableReference.MatchString(template) && (credential.IsName(name) || credential.IsValue(template)) {
			return errors.New("--header takes 'Name: value', with ${VARIABLE} in place of a credential, which would otherwise be stored")
		}
	}
	return nil
}

// remoteHeaders fills in the headers from the environment, and notes them in the report as they were written.
func (s *submission) remoteHeaders(ctx context.Context, host string) (http.Header, error) {
	// A service has variables of its own that no submission may ask for.
	prefix := map[bool]string{true: "VET_REMOTE_"}[confine.Applies(ctx)]
	r, header := s.report, http.Header{}
	r.Launch.Headers, r.Permissions.Credentials, r.Permissions.Places = map[string]string{}, map[string][]string{}, map[string][]string{}
	for _, line := range slices.Sorted(slices.Values(s.Headers)) {
		name, template := splitHeader(line)
		references, value := variableReference.FindAllStringSubmatch(template, -1), template
		for _, reference := range references {
			variable := reference[1]
			if os.Getenv(prefix+variable) == "" {
				return nil, fmt.Errorf("the header %s needs the variable %s, which is not set", name, prefix+variable)
			}
			value = strings.ReplaceAll(value, reference[0], os.Getenv(prefix+variable))
			r.Launch.Secrets, r.Permissions.Env = append(r.Launch.Secrets, variable), append(r.Permissions.Env, variable)
			r.Permissions.Credentials[variable], r.Permissions.Places[variable] = []string{host}, []string{"header:" + strings.ToLower(name)}
		}
		r.Launch.Headers[name], header[name] = template, []string{value}
	}
	return header, nil
}

// addListing scans a surface that was read rather than run.
func addListing(r *reports.Report, advertised []byte) {
	r.Surface, r.Digests.Surface, r.Coverage.Tools = advertised, surface.Digest(advertised), len(surface.Tools(advertised))
	r.Findings = append(r.Findings, scanners.Text([]surface.Speech{{JSON: advertised, Advertised: true}}, reports.StageStatic)...)
}
