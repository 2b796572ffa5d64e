package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

// binding ties a credential to a host, and perhaps to a place in the requests to that host.
// It is written as NAME@HOST or NAME@HOST,PLACE, as in NOTES_KEY@api.example.com,header:x-api-key.
type binding struct {
	name, host, place string
	hasHost, hasPlace bool
}

func parseBinding(value string) binding {
	var b binding
	var target string
	b.name, target, b.hasHost = strings.Cut(value, "@")
	b.host, b.place, b.hasPlace = strings.Cut(target, ",")
	return b
}

var validPlace = regexp.MustCompile(`^((header|query|body):[\w.-]+|path)$`)

// bindCredential records the binding in the value of an env right, if it has one. It returns the variable's name.
func bindCredential(rights *reports.Permissions, value string) (string, error) {
	b := parseBinding(value)
	if !b.hasHost {
		return b.name, nil
	}
	rights.Credentials[b.name] = with(rights.Credentials[b.name], b.host)
	wasNeverSent := rights.Places[b.name] == nil && len(rights.Credentials[b.name]) == 1
	switch {
	case b.hasPlace && !validPlace.MatchString(b.place):
		return "", errors.New("a credential's place is header:NAME, query:NAME, body:FIELD or path")
	case b.hasPlace:
		delete(rights.Places, b.name)
		// Another credential's field that an earlier release signed by its name alone must keep working.
		rights.ExactPlaces = rights.ExactPlaces || isInBody(b.place) && !hasPlaceInBody(*rights)
		rights.Places[b.name] = []string{b.place}
	case wasNeverSent: // so vetting saw no place for it, and this is the usual one
		rights.Places[b.name] = []string{"header:authorization"}
	}
	return b.name, nil
}

func isInBody(place string) bool { return strings.HasPrefix(place, "body:") }

func hasPlaceInBody(rights reports.Permissions) bool {
	for _, places := range rights.Places {
		if slices.ContainsFunc(places, isInBody) {
			return true
		}
	}
	return false
}

// reachableBindings returns the hosts of each credential, without those where either is no longer granted.
func reachableBindings(rights reports.Permissions) map[string][]string {
	kept := map[string][]string{}
	for name, hosts := range rights.Credentials {
		// A credential is a variable or a file.
		if !slices.Contains(rights.Env, name) && !slices.Contains(rights.Read, name) {
			continue
		}
		for _, host := range hosts {
			if mayReach(rights, host) {
				kept[name] = append(kept[name], host)
			}
		}
	}
	return kept
}

func mayReach(rights reports.Permissions, host string) bool {
	return slices.ContainsFunc(rights.Network, func(right string) bool {
		return right == host || strings.HasPrefix(right, host+":")
	})
}

// checkBindings refuses a granted binding that would do nothing, because its host is not among the rights.
func (a Amendment) checkBindings(rights reports.Permissions) error {
	for _, right := range a.Grant {
		value, isCredential := strings.CutPrefix(right, "env=")
		b := parseBinding(value)
		if isCredential && b.hasHost && !slices.Contains(rights.Credentials[b.name], b.host) {
			return fmt.Errorf("cannot grant %s: %s is not among its hosts\n"+
				"  next: check the spelling, or add --grant network=%[2]s:443", right, b.host)
		}
	}
	return nil
}
