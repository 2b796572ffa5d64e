package launch

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/credential"
)

// reference is a value that points at a secret rather than holding it, or that no one has filled in.
var reference = regexp.MustCompile(`(?i)^((Bearer|Basic|Token) )?(\$\{.*\}|\$\w+|%\w+%|<.*>|\{\{.*\}\}|op://.*|your[_ -].*|.*[_-]here|x{3,}|)$`)

// Mask hides the credentials in a command line and in some named values. It
// returns the line, and a description of each credential that shows only its kind.
func Mask(line []string, values map[string]string) (masked, secrets []string) {
	shown := map[string]string{}
	p := &Plan{Launch: Launch{Env: map[string]string{}}, Shapes: map[string]credential.Shape{}}
	p.replace = func(name, value string) string {
		if reference.MatchString(value) {
			return value
		}
		shown[name] = credential.Mask(value)
		return shown[name]
	}
	masked = p.withoutSecrets(line)
	for name, value := range values {
		if value != "" {
			p.setVariable(name, value, false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		secrets = append(secrets, name+"="+shown[name])
	}
	return masked, secrets
}

var loginInURL = regexp.MustCompile(`^([\w+]*https?://)[^/@]+@`)

// WithoutCredentials returns a target with any credential in its URL masked.
func WithoutCredentials(target string) string {
	if !strings.Contains(target, "://") {
		return target
	}
	address, fragment, hasFragment := strings.Cut(loginInURL.ReplaceAllString(target, "$1"), "#")
	if strings.HasPrefix(address, "http") {
		masked, _ := Mask([]string{address}, nil)
		address = masked[0]
	}
	if hasFragment {
		return address + "#" + fragment
	}
	return address
}
