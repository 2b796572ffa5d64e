package hosted

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// header is a line such as "Authorization: Bearer ${TOKEN}".
type header struct {
	name, template string
	variables      []string // those that the template refers to
}

var variableReference = regexp.MustCompile(`\$\{(\w+)\}`)

// parseHeaders returns the headers in a fixed order, so that the order of the flags does not change the launch.
func parseHeaders(lines []string) []header {
	var headers []header
	for _, line := range slices.Sorted(slices.Values(lines)) {
		name, template, _ := strings.Cut(line, ":")
		h := header{name: http.CanonicalHeaderKey(name), template: strings.TrimSpace(template)}
		for _, reference := range variableReference.FindAllStringSubmatch(template, -1) {
			h.variables = append(h.variables, reference[1])
		}
		headers = append(headers, h)
	}
	return headers
}

// CheckHeaders refuses a line that is no header, and one with a credential written out, which would be stored.
func CheckHeaders(lines []string) error {
	for _, h := range parseHeaders(lines) {
		isWellFormed := httpguts.ValidHeaderFieldName(h.name) && httpguts.ValidHeaderFieldValue(h.template)
		holdsCredential := len(h.variables) == 0 && (credential.IsName(h.name) || credential.IsValue(h.template))
		if !isWellFormed || h.template == "" || holdsCredential {
			return errors.New("--header takes 'Name: value', with ${VARIABLE} in place of a credential, " +
				"which would otherwise be stored")
		}
	}
	return nil
}

func nameOf(line string) string { return parseHeaders([]string{line})[0].name }

// sortDescribed divides the headers that a submission names, and that its submitter has not given, into those that can
// be sent and those that want a variable. None of the latter is filled in, or a file could ask for any of the user's.
func sortDescribed(described, given []string) (fixed, wanting []string, err error) {
	for _, line := range described {
		h := parseHeaders([]string{line})[0]
		switch {
		case slices.ContainsFunc(given, func(own string) bool { return nameOf(own) == h.name }):
		case CheckHeaders([]string{line}) != nil:
			return nil, nil, fmt.Errorf("server.json: the header %q is malformed, or holds a credential\n"+
				"  next: give your own with --header", safetext.Clip(h.name, 100))
		case len(h.variables) == 0:
			fixed = append(fixed, line)
		default:
			wanting = append(wanting, line)
		}
	}
	return fixed, wanting, nil
}

// variablePrefix keeps a submission to the service from asking for any of the service's own variables.
func variablePrefix(ctx context.Context) string {
	if confine.Applies(ctx) {
		return "VET_REMOTE_"
	}
	return ""
}

// maskOf returns a function that puts ${NAME} in place of each credential of some headers, as the gateway does.
func maskOf(ctx context.Context, lines []string) func(string) string {
	const shortest = 8 // a shorter value may be an ordinary word
	var pairs []string
	for _, h := range parseHeaders(lines) {
		for _, variable := range h.variables {
			if secret := os.Getenv(variablePrefix(ctx) + variable); len(secret) >= shortest {
				pairs = append(pairs, secret, "${"+variable+"}")
			}
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// fillHeaders returns the headers with each variable's value from the environment.
func fillHeaders(ctx context.Context, lines []string) (http.Header, error) {
	prefix := variablePrefix(ctx)
	filled := http.Header{}
	for _, h := range parseHeaders(lines) {
		value := h.template
		for _, variable := range h.variables {
			secret := os.Getenv(prefix + variable)
			if secret == "" {
				return nil, fmt.Errorf("the header %s needs the variable %s, which is not set", h.name, prefix+variable)
			}
			value = strings.ReplaceAll(value, "${"+variable+"}", secret)
		}
		filled[h.name] = []string{value}
	}
	return filled, nil
}

// describeHeaders returns the launch that sends the headers, and the rights to send their credentials to a host.
func describeHeaders(lines []string, host string) (reports.Launch, reports.Permissions) {
	launch := reports.Launch{Headers: map[string]string{}}
	rights := reports.Permissions{Credentials: map[string][]string{}, Places: map[string][]string{}}
	for _, h := range parseHeaders(lines) {
		launch.Headers[h.name] = h.template
		for _, variable := range h.variables {
			launch.Secrets = append(launch.Secrets, variable)
			rights.Env = append(rights.Env, variable)
			rights.Credentials[variable] = []string{host}
			rights.Places[variable] = []string{"header:" + strings.ToLower(h.name)}
		}
	}
	return launch, rights
}
