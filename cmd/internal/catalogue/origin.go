package catalogue

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Origin is where a repository is hosted.
type Origin struct {
	Site string // the host's web address, as in https://github.com
	Path string // as in example/catalogue
}

var (
	// scpAddress matches git's short form for SSH, as in git@github.com:example/catalogue.git.
	scpAddress = regexp.MustCompile(`^([\w.-]+@)?([\w.-]+):([^/].*)$`)
	// A path goes into the claims that the service asks for, where a * would admit other repositories.
	repositoryPath = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)

	// The address is not quoted, since it may hold a token.
	errNoOrigin = errors.New("the origin is not a repository's address\n" +
		"  next: give --origin, as in https://github.com/example/catalogue")
)

// ParseOrigin reads an address that git can clone from. Any login in it is dropped.
func ParseOrigin(address string) (Origin, error) {
	parsed, err := url.Parse(scpAddress.ReplaceAllString(address, "ssh://$2/$3"))
	if err != nil || parsed.Host == "" {
		return Origin{}, errNoOrigin
	}
	path := strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git")
	if !repositoryPath.MatchString(path) {
		return Origin{}, errNoOrigin
	}
	if parsed.Scheme == "http" || parsed.Scheme == "https" {
		return Origin{Site: parsed.Scheme + "://" + parsed.Host, Path: path}, nil
	}
	return Origin{Site: "https://" + parsed.Hostname(), Path: path}, nil
}

// OriginOf returns the origin of the repository whose top is folder, or the zero value if it has none on a host.
func OriginOf(ctx context.Context, folder string) Origin {
	if !isRepository(folder) {
		return Origin{}
	}
	address, _ := exec.CommandContext(ctx, "git", "-C", folder, "config", "--get", "remote.origin.url").Output()
	origin, _ := ParseOrigin(strings.TrimSpace(string(address)))
	return origin
}

func isRepository(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, ".git"))
	return err == nil
}

// LikelyCI returns the CI system that the origin's host seems to have.
func (o Origin) LikelyCI() string {
	if strings.Contains(o.Site, "gitlab") {
		return GitLab
	}
	return GitHub
}

// Issuer returns the OIDC provider that vouches for the repository's jobs.
func (p Plan) Issuer() string {
	site := p.Origin.Site
	switch {
	case p.CI == GitLab:
		return site
	case site == "https://github.com":
		return "https://token.actions.githubusercontent.com"
	case strings.HasSuffix(site, ".ghe.com"):
		return strings.Replace(site, "://", "://token.actions.", 1)
	}
	return site + "/_services/token" // GitHub Enterprise Server
}
