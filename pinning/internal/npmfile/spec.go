// Package npmfile reads what npm, pnpm, Yarn and Bun write down about a project's dependencies: their
// specifications, lock files, overrides and registries. It fetches nothing.
package npmfile

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// Kind is where a dependency comes from.
type Kind int

// The kinds of Spec.
const (
	Registry  Kind = iota // ^1.2.0, latest, npm:other@1
	Workspace             // workspace:*, workspace:other@^
	Catalog               // catalog:, catalog:legacy
	Path                  // file:../lib, link:../lib, ./lib.tgz
	Git                   // github:acme/lib#v1, git+https://git.test/lib.git
	URL                   // https://files.test/lib.tgz
	Removed               // "-", as an override
	Unknown               // any other protocol
)

// Spec is the value of one entry in a package.json's dependencies.
type Spec struct {
	Kind Kind
	Text string // as it was written

	Alias string // the package's real name, if the entry gives it another
	Range string // or a tag

	Location string // the path, the URL, or the name of the catalog
	SSH      string // for a public git host, the URL to try if Location cannot be fetched
	Ref      string // a branch, a tag or a commit
	Folder   string // in the repository
}

var (
	// aliasSpec matches other@^1 and @acme/other, but not ^1, 1.x or x.
	aliasSpec = regexp.MustCompile(`^(@[^/@]+/[^@]+|[^@]+)@(.*)$|^(@[^/@]+/[^@]+|[A-Za-z][\w.-]+)$`)
	pathSpec  = regexp.MustCompile(`^(\.\.?($|[/\\])|/|~/|[A-Za-z]:[/\\])|^[^:]*\.(tgz|tar|tar\.gz)$`)
	// hostedGit captures the host and the repository of github:acme/lib, and of its https and ssh URLs.
	hostedGit = regexp.MustCompile(`^(?:(?:(?:git\+)?(?:https?|ssh)|git)://)?(?:git@)?(github|gitlab|bitbucket)` +
		`(?::|\.(?:com|org)[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)
	// gitHubArchive captures the repository and the commit of the URL that lock files give for github:acme/lib.
	gitHubArchive = regexp.MustCompile(`^(?:https://)?codeload\.github\.com/([\w.-]+/[\w.-]+)/tar\.gz/(\w+)$`)
	gitHubShort   = regexp.MustCompile(`^[\w-][\w.-]*/[\w.-]+$`)
	// scpLike captures the two halves of git@git.test:acme/lib.git. What follows the colon is not a port.
	scpLike  = regexp.MustCompile(`^(?:git\+ssh://)?([\w.-]+@[\w.-]+):([^\d/].*)$`)
	otherGit = regexp.MustCompile(`^(git\+\w+|git|ssh)://|^https?://.*\.git$`)
)

var gitHosts = map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}

// ParseSpec reads a dependency's specification.
func ParseSpec(text string) Spec {
	spec := parseSpec(strings.TrimSpace(text))
	spec.Text = text
	return spec
}

func parseSpec(text string) Spec {
	protocol, rest, hasProtocol := strings.Cut(text, ":")
	switch {
	case text == "-":
		return Spec{Kind: Removed}
	case pathSpec.MatchString(text):
		return Spec{Kind: Path, Location: text}
	case !hasProtocol && !strings.Contains(text, "/"):
		return Spec{Range: text}
	case protocol == "npm":
		return withAlias(Registry, rest)
	case protocol == "catalog":
		return Spec{Kind: Catalog, Location: cmp.Or(strings.TrimSpace(rest), "default")}
	case protocol == "workspace" && !pathSpec.MatchString(rest):
		return withAlias(Workspace, rest)
	case protocol == "workspace", protocol == "file", protocol == "link", protocol == "portal":
		return Spec{Kind: Path, Location: strings.TrimPrefix(rest, "//")}
	}
	if spec, isGit := parseGit(text); isGit {
		return spec
	}
	if protocol == "http" || protocol == "https" {
		return Spec{Kind: URL, Location: text}
	}
	return Spec{Kind: Unknown, Location: text}
}

func withAlias(kind Kind, text string) Spec {
	match := aliasSpec.FindStringSubmatch(text)
	if match == nil || text == "latest" {
		return Spec{Kind: kind, Range: text}
	}
	return Spec{Kind: kind, Alias: match[1] + match[3], Range: match[2]}
}

func parseGit(text string) (spec Spec, isGit bool) {
	address, fragment, _ := strings.Cut(text, "#")
	spec = gitFragment(fragment)
	if archive := gitHubArchive.FindStringSubmatch(address); archive != nil {
		address = archive[1]
		spec.Ref = archive[2]
	}
	if gitHubShort.MatchString(address) {
		address = "github:" + address
	}
	if hosted := hostedGit.FindStringSubmatch(address); hosted != nil {
		repository := gitHosts[hosted[1]] + "/" + hosted[2] + ".git"
		spec.Location = "https://" + repository
		if strings.Contains(address, "git@") {
			spec.SSH = "ssh://git@" + repository
		}
		return spec, true
	}
	if halves := scpLike.FindStringSubmatch(address); halves != nil {
		address = "ssh://" + halves[1] + "/" + halves[2]
	}
	spec.Location = strings.TrimPrefix(address, "git+")
	return spec, otherGit.MatchString(address)
}

// gitFragment reads what follows the # of a repository: v1, v1&path:/lib, or Yarn's commit=1a2b. What it does not
// know stays in the ref, which then cannot be fetched.
func gitFragment(fragment string) Spec {
	spec := Spec{Kind: Git}
	for part := range strings.SplitSeq(strings.ReplaceAll(fragment, "::", "&"), "&") {
		key, value, _ := strings.Cut(part, "=")
		if folder, isFolder := strings.CutPrefix(part, "path:"); isFolder {
			spec.Folder = strings.Trim(folder, "/")
		} else if value != "" && (key == "commit" || key == "head" || key == "tag") {
			spec.Ref += value
		} else {
			spec.Ref += part
		}
	}
	return spec
}

// ForNpm returns a Spec of the registry as npm wants it. Yarn also writes npm:^1, which npm would take for a name.
func (s Spec) ForNpm() string {
	if s.Alias != "" {
		return s.Text
	}
	return cmp.Or(s.Range, "*")
}

// sameRepository reports whether two git specifications name one repository, by whatever protocol.
func (s Spec) sameRepository(other Spec) bool {
	identity := func(address string) string {
		parsed, err := url.Parse(address)
		if err != nil {
			return address
		}
		return strings.ToLower(parsed.Hostname() + strings.TrimSuffix(parsed.Path, ".git"))
	}
	return identity(s.Location) == identity(other.Location)
}

// splitName cuts "@acme/lib@^1" into the name and the rest.
func splitName(text string) (name, rest string) {
	if text == "" {
		return "", ""
	}
	name, rest, _ = strings.Cut(text[1:], "@")
	return text[:1] + name, rest
}
