package policy

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

// clientConfigs are never granted: a server that could write one could go round vet, and they hold other servers' keys.
var clientConfigs = []string{
	"~/.claude.json", "~/.claude", "~/.cursor", "~/.codeium", "~/.codex", "~/.gemini", "~/.config/Claude", "~/.config/Code/User", "~/.config/zed",
}

// Amend returns rights with some added and some left out, each written as KIND=VALUE.
func Amend(rights reports.Permissions, grant, drop []string, home string) (reports.Permissions, error) {
	lists := map[string]*[]string{"network": &rights.Network, "read": &rights.Read, "write": &rights.Write, "exec": &rights.Exec, "env": &rights.Env}
	credentials := map[string][]string{}
	maps.Copy(credentials, rights.Credentials)
	for i, change := range slices.Concat(drop, grant) {
		kind, value, _ := strings.Cut(change, "=")
		list := lists[kind]
		switch {
		case list == nil || value == "":
			return rights, fmt.Errorf("%q is not a right: write network=, read=, write=, exec= or env= and then its value", change)
		case i < len(drop) && !slices.Contains(*list, value):
			return rights, fmt.Errorf("cannot drop %s: the report lists only %q", change, *list)
		case i < len(drop):
			*list = slices.DeleteFunc(slices.Clone(*list), func(right string) bool { return right == value })
			continue
		}
		if _, _, err := net.SplitHostPort(value); kind == "network" && err != nil {
			return rights, fmt.Errorf("cannot grant %s: a host needs its port, as in %s:443", change, value)
		}
		if name, host, bound := strings.Cut(value, "@"); kind == "env" && bound {
			value, credentials[name] = name, append(slices.Clone(credentials[name]), host)
		}
		*list = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(*list), value))))
	}
	rights.Credentials = reachable(credentials, rights)
	return rights, checkPaths(rights, home)
}

// reachable keeps the pairings of a credential and a host where both are still granted.
func reachable(credentials map[string][]string, rights reports.Permissions) map[string][]string {
	kept := map[string][]string{}
	for name, hosts := range credentials {
		for _, host := range hosts {
			granted := slices.ContainsFunc(rights.Network, func(right string) bool { return right == host || strings.HasPrefix(right, host+":") })
			if granted && (slices.Contains(rights.Env, name) || slices.Contains(rights.Read, name)) {
				kept[name] = append(kept[name], host)
			}
		}
	}
	return kept
}

func checkPaths(rights reports.Permissions, home string) error {
	userHome, _ := os.UserHomeDir()
	expand := func(file string) string {
		if rest, ok := strings.CutPrefix(file, "~"); ok {
			file = userHome + "/" + rest
		}
		return strings.TrimSuffix(path.Clean(strings.TrimRight(file, "*")), "/") + "/"
	}
	for kind, paths := range map[string][]string{"read": rights.Read, "write": rights.Write} {
		for _, file := range paths {
			for _, protected := range append([]string{home}, clientConfigs...) {
				if strings.HasPrefix(expand(protected), expand(file)) || strings.HasPrefix(expand(file), expand(protected)) {
					return fmt.Errorf("cannot grant %s=%s: it overlaps %s, which no server may reach\n  next: leave it out with --drop %[1]s=%[2]s", kind, file, protected)
				}
			}
		}
	}
	return nil
}
