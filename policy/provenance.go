package policy

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
)

// Provenance says which servers must prove who published them, and what the proof is checked against.
type Provenance struct {
	Required     bool     `yaml:"required"`
	Repositories []string `yaml:"repositories"` // patterns; with none, any publisher will do
	Exempt       []string `yaml:"exempt"`       // patterns of sources
	TrustedRoot  string   `yaml:"trusted_root"` // a file; without one, Sigstore's public root is fetched
}

// Admits reports whether a server has the provenance that is required of it, if any is.
func (p Provenance) Admits(report *reports.Report) bool {
	if !p.Required || matchesAny(p.Exempt, report.Source) {
		return true
	}
	if !report.Provenance.Is(reports.ProvenanceVerified) {
		return false
	}
	if len(p.Repositories) == 0 {
		return true
	}
	repository := plainRepository(report.Provenance.Repository)
	return speaksFor(report.Provenance.Issuer, repository) && matchesAny(p.Repositories, repository)
}

// speaksFor reports whether an issuer belongs to a repository's own host. Any other only repeats what a build told it.
func speaksFor(issuer, repository string) bool {
	address, err := url.Parse(issuer)
	if err != nil || address.Host == "" {
		return false
	}
	host, _, _ := strings.Cut(repository, "/")
	if host == "github.com" {
		return address.Host == "token.actions.githubusercontent.com"
	}
	return address.Host == host || address.Host == "token.actions."+host
}

// plainRepository returns github.com/acme/notes for https://github.com/Acme/notes.git.
func plainRepository(address string) string {
	plain := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(address)), "https://")
	return strings.TrimSuffix(strings.TrimSuffix(plain, "/"), ".git")
}

// matchesAny reports whether the whole of a text fits one of some patterns, in which * stands for anything.
func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		fits, err := regexp.MatchString("^"+expression+"$", text)
		return err == nil && fits
	})
}

// repositoryPattern matches github.com/acme/*. Its host has no *, which a stranger's group or folder could fill.
var repositoryPattern = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/(\*|[^\s/]+/\S+)$`)

// validate also puts each pattern of repositories in its plain form.
func (p *Provenance) validate() error {
	if !p.Required && len(p.Repositories) > 0 {
		return errors.New("repositories has no effect without required: true")
	}
	for i, pattern := range p.Repositories {
		p.Repositories[i] = plainRepository(pattern)
		if !repositoryPattern.MatchString(p.Repositories[i]) {
			return fmt.Errorf("repositories: %q is not a pattern such as github.com/acme/*", pattern)
		}
	}
	for _, pattern := range p.Exempt {
		if !strings.Contains(pattern, ":") {
			return fmt.Errorf("exempt: %q is not a pattern of sources such as npm:@acme/* or folder:*", pattern)
		}
	}
	return nil
}

// locateRoot takes a relative TrustedRoot to start from the folder of the policy file.
func (p *Provenance) locateRoot(policyFile string) {
	if p.TrustedRoot != "" && !filepath.IsAbs(p.TrustedRoot) {
		p.TrustedRoot = filepath.Join(filepath.Dir(policyFile), p.TrustedRoot)
	}
}
