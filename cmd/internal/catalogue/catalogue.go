// Package catalogue lays out a catalogue repository: the git repository in which a company lists its servers,
// with the CI jobs that vet them and the key that developers are to trust.
package catalogue

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// The CI systems that there are jobs for.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// Plan says what a catalogue repository is to be like.
type Plan struct {
	Folder string
	CI     string
	Origin Origin // needed only with a service

	// The registry is the service's, or else is kept in Home and perhaps published.
	Service        string // its URL
	ServiceIsThere bool   // it runs already, with a key of its own
	Home           string // this machine's state folder
	Publish        string // an OCI repository

	Release       string // the URL of an archive of vet, for the runners
	ReleaseSHA256 string
}

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// unquotable holds what cannot be written as a setting of the jobs: quotes end a value, and GitLab expands a $.
const unquotable = "\"'$\\\r\n"

// Check finds every mistake that can be found before a key is made or a file is written.
func (p Plan) Check() error {
	if p.CI != GitHub && p.CI != GitLab {
		return fmt.Errorf("there are no jobs for %q\n  next: give --ci github or --ci gitlab", p.CI)
	}
	if err := p.checkService(); err != nil {
		return err
	}
	if err := p.checkPublish(); err != nil {
		return err
	}
	if err := p.checkRelease(); err != nil {
		return err
	}
	return p.checkHome()
}

func (p Plan) checkService() error {
	if p.Service == "" {
		return nil
	}
	address, isSound := parseWebURL(p.Service)
	if !isSound || address.Path != "" || address.RawQuery != "" {
		return errors.New("a service is named by a scheme and a host\n  next: write it as in https://vet.example.com")
	}
	if p.Origin == (Origin{}) {
		return errors.New("the service must know which repository's jobs to trust, and this folder has no origin\n" +
			"  next: add --origin URL, with the address that it will be cloned from")
	}
	return nil
}

func (p Plan) checkPublish() error {
	if p.Publish == "" {
		return nil
	}
	if p.Service != "" {
		return errors.New("a service serves its approvals by itself\n  next: leave out --publish")
	}
	_, err := name.NewRepository(p.Publish, name.StrictValidation)
	if err != nil || strings.Contains(p.Publish, "://") {
		return errors.New("--publish takes an OCI repository\n  next: write it as in registry.example.com/mcp")
	}
	return nil
}

func (p Plan) checkRelease() error {
	if p.Release == "" && p.ReleaseSHA256 == "" {
		return nil
	}
	if _, isSound := parseWebURL(p.Release); !isSound {
		return errors.New("--release takes the URL of a Linux tarball of vet, with no login in it\n" +
			"  next: make dist writes one; put it where the runners can fetch it")
	}
	if !sha256Pattern.MatchString(p.ReleaseSHA256) {
		return errors.New("the jobs run a release only if they know its digest\n" +
			"  next: add --release-sha256, with the 64 digits from the release's SHA256SUMS")
	}
	return nil
}

// parseWebURL reports whether text is an HTTP URL that can be committed: one with no login.
func parseWebURL(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	if err != nil || strings.ContainsAny(text, unquotable+" #") {
		return nil, false
	}
	isWeb := address.Scheme == "https" || address.Scheme == "http"
	return address, isWeb && address.Host != "" && address.User == nil
}
