package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Resolver is where a server is told to find DNS, as under systemd-resolved.
const Resolver = "127.0.0.53"

const caBundle = "/etc/ssl/certs/ca-certificates.crt"

// Environment returns the variables of a developer's shell, with others laid over them in turn.
func (p Program) Environment(overlays ...map[string]string) (env []string) {
	variables := map[string]string{
		"PATH":             Path,
		"HOME":             Home,
		"USER":             User,
		"LOGNAME":          User,
		"SHELL":            "/bin/bash",
		"LANG":             "C.UTF-8",
		"TERM":             "xterm-256color",
		"PYTHONUNBUFFERED": "1",
		// Without this, whatever a server advertises from a set comes in another order at each start.
		"PYTHONHASHSEED": "0",
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		variables[name] = caBundle
	}
	for _, assignment := range p.ImageEnv {
		name, value, _ := strings.Cut(assignment, "=")
		// An image may not move the home folder, where the decoys are, or the authorities that it must trust.
		if name != "HOME" && variables[name] != caBundle {
			variables[name] = value
		}
	}
	for _, overlay := range overlays {
		maps.Copy(variables, overlay)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// NetworkFiles returns the files that make a server ask Resolver and trust some authorities, given in PEM.
func (p Program) NetworkFiles(authorities string) map[string]string {
	files := map[string]string{"/etc/resolv.conf": "nameserver " + Resolver + "\n", caBundle: authorities}
	if p.HasBrowser {
		for _, file := range browserPolicyFiles {
			files[file] = browserPolicy(authorities)
		}
	}
	// Python packages bring a list of authorities of their own.
	bundles, _ := filepath.Glob(p.App + "/.venv/lib/*/site-packages/*/cacert.pem")
	for _, bundle := range bundles {
		files[App+strings.TrimPrefix(bundle, p.App)] = authorities
	}
	return files
}
