package proxy

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// publicNpmHosts are npm's registry and the public mirrors of the whole of it. No name is private there.
var publicNpmHosts = []string{
	"registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com",
	"registry.npmmirror.com", "registry.npm.taobao.org", "registry.nlark.com", "r.cnpmjs.org",
	"mirrors.cloud.tencent.com", "mirrors.tencent.com", "repo.huaweicloud.com", "mirrors.huaweicloud.com",
}

// IsPublicNpm reports whether a URL lies in the public registry.
func IsPublicNpm(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && slices.Contains(publicNpmHosts, strings.ToLower(parsed.Host))
}

// npmRoute is the host's registry that answers for a package.
type npmRoute struct {
	registry *url.URL
	// standsInFor is the project's registry, if the host does not have that. A package of the same name elsewhere may
	// be a stranger's, so only the versions that have a locked hash are served.
	standsInFor string
}

func (n *Npm) routeOf(name string) (npmRoute, error) {
	if source, isWithheld := n.Withheld[name]; isWithheld {
		return npmRoute{}, Withheld(name, source)
	}
	route := n.routeFor(name, cmp.Or(n.Origins[name], n.Origins[scopeOf(name)], n.Origins[""]))
	if route.standsInFor != "" && len(n.Hashes[name]) == 0 {
		return npmRoute{}, route.withheld(name)
	}
	return route, nil
}

// routeFor returns the route of a package that the project expects at the URL origin, which may be empty.
func (n *Npm) routeFor(name, origin string) npmRoute {
	ofScope := n.registries[scopeOf(name)]
	usual := cmp.Or(ofScope, n.registries[""])
	if origin == "" || IsPublicNpm(origin) || liesIn(origin, usual) {
		return npmRoute{registry: usual}
	}
	// The host's own word on where a scope lives is as good as the project's.
	if ofScope != nil && *ofScope != *n.registries[""] && !IsPublicNpm(ofScope.String()) {
		return npmRoute{registry: ofScope}
	}
	if liesIn(origin, n.registries[""]) {
		return npmRoute{registry: n.registries[""]}
	}
	return npmRoute{registry: usual, standsInFor: origin}
}

// Serves reports whether the URL of a package's tarball lies in the registry that answers for the package.
func (n *Npm) Serves(name, tarball string) bool { return n.routeFor(name, tarball).standsInFor == "" }

// Withholds reports whether no version of a package will be served.
func (n *Npm) Withholds(name string) bool {
	_, err := n.routeOf(name)
	return err != nil
}

func (r npmRoute) withheld(name string) error { return Withheld(name, "the registry "+r.standsInFor) }

func (r npmRoute) metadataURL(name string) string {
	return joinURL(r.registry, strings.Replace(name, "/", "%2f", 1))
}

// scopeOf returns @acme for @acme/notes, and "" for notes.
func scopeOf(name string) string {
	scope, _, isScoped := strings.Cut(name, "/")
	if !isScoped {
		return ""
	}
	return scope
}

// liesIn reports whether a URL is that of a registry, or one below it.
func liesIn(address string, registry *url.URL) bool {
	parsed, err := url.Parse(address)
	if err != nil || !strings.EqualFold(parsed.Host, registry.Host) {
		return false
	}
	return strings.HasPrefix(parsed.Path+"/", strings.TrimSuffix(registry.Path, "/")+"/")
}
