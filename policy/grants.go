package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/reports"
)

// clientConfigs are never granted: a server that could write one could go round vet, and they hold other servers' keys.
var clientConfigs = []string{
	"~/.claude.json", "~/.claude", "~/.cursor", "~/.codeium", "~/.codex", "~/.gemini", "~/.config/Claude", "~/.config/Code/User", "~/.config/zed", "/etc/claude-code", "/etc/vet",
}

// Amendment changes rights, each written as KIND=VALUE.
type Amendment struct {
	Grant, Drop []string
	Until       time.Time // if set, when the rights in Grant end, or with none, every host's
	Tools       []string  // those that the server lists
}

func listsOf(rights *reports.Permissions) map[string]*[]string {
	return map[string]*[]string{
		"network": &rights.Network, "read": &rights.Read, "write": &rights.Write, "exec": &rights.Exec, "env": &rights.Env, "private": &rights.Private, "client": &rights.Client,
	}
}

// Spelt returns each of some rights as KIND=VALUE.
func Spelt(rights reports.Permissions) (spelt []string) {
	lists := listsOf(&rights)
	for _, kind := range slices.Sorted(maps.Keys(lists)) {
		for _, value := range *lists[kind] {
			spelt = append(spelt, kind+"="+value)
		}
	}
	return spelt
}

func without(list []string, value string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return item == value })
}

func with(list []string, values ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(list, values))))
}

func copyOf[V any](original map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, original)
	return copied
}

// Apply returns the amended rights. home is vet's state folder, which no right may reach.
func (a Amendment) Apply(rights reports.Permissions, home string) (reports.Permissions, error) {
	rights.Credentials, rights.Places, rights.Expires = copyOf(rights.Credentials), copyOf(rights.Places), copyOf(rights.Expires)
	for i, change := range slices.Concat(a.Drop, a.Grant) {
		kind, value, _ := strings.Cut(change, "=")
		dropped, list := i < len(a.Drop), listsOf(&rights)[kind]
		switch {
		case kind == "tool" && !slices.Contains(a.Tools, value):
			return rights, fmt.Errorf("the server lists no tool %q", value)
		case kind == "tool":
			if rights.Withheld = without(rights.Withheld, value); dropped {
				rights.Withheld = with(rights.Withheld, value)
			}
		case list == nil || value == "":
			return rights, fmt.Errorf("%q is not a right: write network=, private=, read=, write=, exec=, env=, client= or tool= and then its value", change)
		case dropped && !slices.Contains(*list, value):
			return rights, fmt.Errorf("cannot drop %s: it has only %q", change, *list)
		case dropped:
			*list = without(*list, value)
			delete(rights.Expires, change)
		default:
			if err := a.grant(&rights, kind, value); err != nil {
				return rights, fmt.Errorf("cannot grant %s: %w", change, err)
			}
		}
	}
	for _, host := range rights.Network {
		if len(a.Grant) == 0 && !a.Until.IsZero() {
			rights.Expires["network="+host] = a.Until
		}
	}
	rights.Credentials = reachable(rights)
	for _, change := range a.Grant {
		name, binding, bound := strings.Cut(strings.TrimPrefix(change, "env="), "@")
		if host, _, _ := strings.Cut(binding, ","); bound && strings.HasPrefix(change, "env=") && !slices.Contains(rights.Credentials[name], host) {
			return rights, fmt.Errorf("cannot grant %s: %s is not among its hosts\n  next: check the spelling, or add --grant network=%[2]s:443", change, host)
		}
	}
	return rights, checkPaths(rights, home)
}

var place = regexp.MustCompile(`^((header|query|body):[\w.-]+|path)$`)

func (a Amendment) grant(rights *reports.Permissions, kind, value string) error {
	if kind == "network" {
		if err := checkHost(value); err != nil {
			return err
		}
	} else if kind == "client" && value != "sampling" && value != "elicitation" {
		return fmt.Errorf("a server can be allowed sampling or elicitation")
	}
	if name, binding, bound := strings.Cut(value, "@"); kind == "env" && bound {
		host, where, placed := strings.Cut(binding, ",")
		switch value, rights.Credentials[name] = name, with(rights.Credentials[name], host); {
		case placed && !place.MatchString(where):
			return fmt.Errorf("a credential's place is header:NAME, query:NAME, body:FIELD or path")
		case placed:
			rights.Places[name] = []string{where}
		case rights.Places[name] == nil && len(rights.Credentials[name]) == 1: // it was never seen to be sent
			rights.Places[name] = []string{"header:authorization"}
		}
	}
	list := listsOf(rights)[kind]
	*list = with(*list, value)
	if delete(rights.Expires, kind+"="+value); !a.Until.IsZero() {
		rights.Expires[kind+"="+value] = a.Until
	}
	return nil
}

var hostName = regexp.MustCompile(`^(\*|(\*\.)?[\w.-]+|[\da-fA-F:.]+)$`)

func checkHost(right string) error {
	if address, err := url.Parse(right); err == nil && address.Host != "" {
		return fmt.Errorf("write a host and its port, as in %s:%s", address.Hostname(), cmp.Or(address.Port(), map[string]string{"http": "80"}[address.Scheme], "443"))
	}
	host, port, err := net.SplitHostPort(right)
	if err != nil {
		return fmt.Errorf("a host needs its port, as in %s:443", right)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || !hostName.MatchString(host) {
		return errors.New("that is not a host and a port, such as api.example.com:443")
	}
	return nil
}

// InForce returns rights without those that have expired.
func InForce(rights reports.Permissions, now time.Time) reports.Permissions {
	for right, expires := range rights.Expires {
		kind, value, _ := strings.Cut(right, "=")
		if list := listsOf(&rights)[kind]; list != nil && !now.Before(expires) {
			*list = without(*list, value)
		}
	}
	return rights
}

// reachable keeps the pairings of a credential and a host where both are still granted.
func reachable(rights reports.Permissions) map[string][]string {
	kept := map[string][]string{}
	for name, hosts := range rights.Credentials {
		for _, host := range hosts {
			granted := slices.ContainsFunc(rights.Network, func(right string) bool { return right == host || strings.HasPrefix(right, host+":") })
			if granted && (slices.Contains(rights.Env, name) || slices.Contains(rights.Read, name)) {
				kept[name] = append(kept[name], host)
			}
		}
	}
	return kept
}

// Protected returns the paths that no server may reach.
func Protected(home string) []string { return append([]string{home}, clientConfigs...) }

// Overlap reports whether one path holds the other.
func Overlap(a, b string) bool {
	userHome, _ := os.UserHomeDir()
	expand := func(file string) string {
		if rest, ok := strings.CutPrefix(file, "~"); ok {
			file = userHome + "/" + rest
		}
		file = filepath.Clean(strings.TrimRight(file, "*"))
		resolved, _ := filepath.EvalSymlinks(file)
		return strings.TrimSuffix(cmp.Or(resolved, file), "/") + "/"
	}
	return strings.HasPrefix(expand(a), expand(b)) || strings.HasPrefix(expand(b), expand(a))
}

func checkPaths(rights reports.Permissions, home string) error {
	for kind, paths := range map[string][]string{"read": rights.Read, "write": rights.Write} {
		for _, file := range paths {
			for _, protected := range Protected(home) {
				if Overlap(file, protected) {
					return fmt.Errorf("cannot grant %s=%s: it overlaps %s, which no server may reach\n  next: leave it out with --drop %[1]s=%[2]s", kind, file, protected)
				}
			}
		}
	}
	return nil
}
