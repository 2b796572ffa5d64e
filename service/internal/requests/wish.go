package requests

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
)

const (
	wishSchema   = "vet.wish/v1"
	maxWishBytes = 16 << 10
	maxTarget    = 500
)

// Wish is the server that somebody asks for. It holds no credential and no path.
type Wish struct {
	Schema  string   `json:"schema"`
	Target  string   `json:"target"`
	Source  string   `json:"source"`            // as its entry will have it
	Version string   `json:"version,omitempty"` // empty for whichever is the newest
	Env     []string `json:"env,omitempty"`
	Args    []string `json:"args,omitempty"`
	// FromReader is set if whoever asked first may not submit.
	FromReader bool `json:"from_reader,omitempty"`
}

var errPath = errors.New("that is a path, and a request names a package or a URL; " +
	"for a server on your own disk, someone with the role submitter runs vet submit on its folder")

// ParseWish reads a package's name, a URL, a command, or one server of a client's configuration.
// packageRegistry is npm or pypi, and says where a bare name is from.
func ParseWish(text, packageRegistry string) (Wish, error) {
	if len(text) > maxWishBytes {
		return Wish{}, fmt.Errorf("that is more than %d KiB; paste only the one server", maxWishBytes>>10)
	}
	wish, err := readWish(tidy(text), packageRegistry)
	if err != nil {
		return Wish{}, err
	}
	if err := checkTarget(wish.Target); err != nil {
		return Wish{}, err
	}
	wish.Schema = wishSchema
	wish.Source, wish.Version, err = pinning.SourceOf(wish.Target)
	if err != nil {
		return Wish{}, err
	}
	if wish.Version == "latest" {
		wish.Version = ""
	}
	if site.IsInternal(wish.Host()) && wish.Host() != "" {
		return Wish{}, fmt.Errorf("%s is a private or local address, which a request cannot name", wish.Host())
	}
	return wish, nil
}

var (
	codeFence = regexp.MustCompile("(?m)^\\s*```\\w*\\s*$")
	typeset   = strings.NewReplacer("\ufeff", "", "\u200b", "", "\u00a0", " ", "“", `"`, "”", `"`, "\r\n", "\n")
)

// tidy takes away what copying from a README or a chat adds.
func tidy(text string) string {
	text = codeFence.ReplaceAllString(typeset.Replace(text), "")
	return strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "$ ")
}

func readWish(text, packageRegistry string) (Wish, error) {
	switch {
	case text == "":
		return Wish{}, errors.New("name the server: a package, a URL, or its entry from a client's configuration")
	case isConfiguration(text):
		return wishOfConfiguration(text)
	case strings.ContainsAny(text, " \n\t"):
		return wishOfCommandLine(text)
	}
	target, err := targetOfWord(strings.Trim(text, `"'<>`), packageRegistry)
	return Wish{Target: target}, err
}

// pageAddress matches an address with no scheme, whatever its query.
func pageAddress(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + pattern + `/?(?:[?#].*)?$`)
}

// packagePages turns the address of a package's page into its target.
var packagePages = []struct {
	address *regexp.Regexp
	target  string
}{
	{pageAddress(`(?:www\.)?npmjs\.com/package/((?:@[^/]+/)?[^/?#]+)(?:/v/([^/?#]+))?`), "npm:$1@$2"},
	{pageAddress(`pypi\.org/project/([^/?#]+)(?:/([^/?#]+))?`), "pypi:$1@$2"},
	{pageAddress(`(github\.com/[^/]+/[^/?#]+)/tree/([^/?#]+)(?:/([^?#]*?))?`), "git+https://$1#$2:$3"},
	{pageAddress(`(github\.com/[^/]+/[^/?#]+)/blob/([^/?#]+)(?:/([^?#]*))?/[^/?#]+`), "git+https://$1#$2:$3"},
	{pageAddress(`((?:github|gitlab)\.com/[^/]+/[^/?#]+?)(?:\.git)?`), "git+https://$1"},
}

var pathStart = regexp.MustCompile(`^([/\\~]|\.\.?([/\\]|$)|[A-Za-z]:[/\\]|(git\+)?file:)`)

func targetOfWord(word, packageRegistry string) (string, error) {
	if pathStart.MatchString(word) {
		return "", errPath
	}
	address := strings.TrimPrefix(word, "https://")
	for _, page := range packagePages {
		if page.address.MatchString(address) {
			return strings.TrimRight(page.address.ReplaceAllString(address, page.target), "@:"), nil
		}
	}
	switch {
	case strings.Contains(word, ":"):
		return word, nil
	case strings.HasPrefix(word, "@"):
		return "npm:" + word, nil
	case packageRegistry == "npm" || packageRegistry == "pypi":
		return packageRegistry + ":" + word, nil
	}
	// To guess could fetch a stranger's package of the same name.
	return "", fmt.Errorf("%q could be on npm or on PyPI; say which", safetext.Clip(word, 80))
}

func checkTarget(target string) error {
	if len(target) > maxTarget {
		return fmt.Errorf("the server's name or URL has more than %d bytes", maxTarget)
	}
	if launch.WithoutCredentials(target) != target {
		return errors.New("the URL holds what looks like a credential; take it out, since others see a request")
	}
	return nil
}

// String returns the wish as a command would have it.
func (w Wish) String() string {
	return safetext.Clip(strings.Join(slices.Concat(w.Env, []string{w.Target}, w.Args), " "), 2*maxTarget)
}

// IsMetBy reports whether a server is started with the arguments and variables that were wished for.
// A value is a setting, which an admin may well have changed.
func (w Wish) IsMetBy(started launch.Launch) bool {
	for _, argument := range w.Args {
		flag, _, _ := strings.Cut(argument, "=")
		hasFlag := func(given string) bool { return given == flag || strings.HasPrefix(given, flag+"=") }
		if strings.HasPrefix(flag, "-") && !slices.ContainsFunc(started.Args, hasFlag) {
			return false
		}
	}
	for _, variable := range w.Env {
		name, _, _ := strings.Cut(variable, "=")
		if _, isSet := started.Env[name]; !isSet && !slices.Contains(started.Secrets, name) {
			return false
		}
	}
	return true
}

// URL returns where the server is fetched from, or "" for a package of the usual registries.
func (w Wish) URL() string {
	kind, name, _ := strings.Cut(w.Source, ":")
	switch kind {
	case "npm", "pypi", "go":
		return ""
	case "oci":
		return "https://" + name
	}
	return name
}

// Host returns the host in URL.
func (w Wish) Host() string {
	address, err := url.Parse(w.URL())
	if err != nil {
		return ""
	}
	return address.Hostname()
}
