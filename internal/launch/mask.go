package launch

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
)

// holdsNoSecret matches a value that only points at a secret, such as "$TOKEN", or that no one has filled in.
var holdsNoSecret = regexp.MustCompile(`(?i)^((Bearer|Basic|Token) )?` +
	`(\$\{.*\}|\$\w+|%\w+%|<.*>|\{\{.*\}\}|op://.*|your[_ -].*|.*[_-]here|x{3,}|)$`)

// IsPlaceholder reports whether a value in a client's file only stands for one, as <YOUR_TEAM> and $TEAM do.
func IsPlaceholder(value string) bool { return holdsNoSecret.MatchString(value) }

// Mask hides the credentials in a command line and in some named values.
// It returns the line, and each credential as NAME=MASKED, which shows only its kind.
func Mask(line []string, values map[string]string) (masked, secrets []string) {
	maskedByName := map[string]string{}
	p := emptyPlan()
	p.mask = func(name, value string) string {
		if holdsNoSecret.MatchString(value) {
			return value
		}
		maskedByName[name] = credential.Mask(value)
		return maskedByName[name]
	}
	masked = p.scrubArguments(line)
	for name, value := range values {
		if value != "" {
			p.setVariable(name, manifest.Variable{Value: value})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(maskedByName)) {
		secrets = append(secrets, name+"="+maskedByName[name])
	}
	return masked, secrets
}

// httpLogin matches the start of "https://user:password@host" and of "git+https://token@host".
var httpLogin = regexp.MustCompile(`^([\w+]*https?://)[^/@]+@`)

// WithoutCredentials returns a target with the login taken out of its URL, and any other credential there masked.
func WithoutCredentials(target string) string {
	if !isURL(target) {
		return target
	}
	address, fragment, hasFragment := strings.Cut(httpLogin.ReplaceAllString(target, "$1"), "#")
	if strings.HasPrefix(address, "http") {
		masked, _ := Mask([]string{address}, nil)
		address = masked[0]
	}
	if hasFragment {
		return address + "#" + fragment
	}
	return address
}
