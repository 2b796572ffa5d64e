package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// npmName matches notes and @acme/notes.
const npmName = `(?:@[\w~-][\w.~-]*/)?[A-Za-z0-9_][\w.~-]*`

// Only these shapes are allowed. A registry's other routes, such as /-/whoami,
// would answer with the host's authority.
var (
	// npmMetadata matches /@acme/notes.
	npmMetadata = regexp.MustCompile(`^/(` + npmName + `)$`)
	// npmTarball matches /@acme/notes/-/notes-1.0.0.tgz. A mirror's own path may come first, since npm takes it
	// from the metadata.
	npmTarball = regexp.MustCompile(`/((` + npmName + `)/-/(?:@[\w.~-]+/)?[\w.~+-]+\.tgz)$`)
	// npmDownload matches /download/@acme/notes/1.0.0/1a2b3c, as GitHub Packages names a tarball.
	npmDownload = regexp.MustCompile(`/download/(` + npmName + `)/(\d[\w.+-]*)/\w[\w.-]*$`)
)

// Npm is the host's npm registry, and those that it has for scopes.
type Npm struct {
	// Locked hides every other version of the packages that it names.
	Locked map[string][]string
	// Withheld has the packages that no registry may serve, each with the source that it has instead.
	Withheld map[string]string
	// Origins has the registries that the project names: by package, by scope, and by "" for all else.
	Origins map[string]string
	// Hashes has the integrities that the project has locked for each package.
	Hashes map[string][]string
	// Redirect, if set, may change or delete what a version of a package depends on.
	Redirect func(name, version string, dependencies map[string]string)

	upstream   *upstream
	registries map[string]*url.URL // by scope; "" is the default
}

// NewNpm reads the host's npm settings. No setting of a submission can add a registry to them.
func NewNpm() (*Npm, error) { return newNpm(npmSettings()) }

func newNpm(settings map[string]string) (*Npm, error) {
	proxyURL := cmp.Or(settings["https-proxy"], settings["proxy"])
	u, err := newUpstream(proxyURL, settings["cafile"], os.Getenv("NODE_EXTRA_CA_CERTS"))
	if err != nil {
		return nil, err
	}
	n := &Npm{upstream: u, registries: map[string]*url.URL{}}
	// The default registry is that of the empty scope.
	settings[":registry"] = cmp.Or(settings["registry"], "https://registry.npmjs.org/")
	for key := range settings {
		if err := n.applySetting(settings, key); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// applySetting acts on a key of the form SUBJECT:NAME, such as @acme:registry or //host/path/:_authToken.
// It ignores any other.
func (n *Npm) applySetting(settings map[string]string, key string) error {
	colon := strings.LastIndexByte(key, ':')
	if colon < 0 {
		return nil
	}
	subject := key[:colon]
	urlPrefix := strings.TrimSuffix(subject, "/") + "/"
	value := settings[key]
	switch key[colon+1:] {
	case "registry":
		registry, err := n.upstream.addRegistry(value)
		if err != nil {
			return err
		}
		n.registries[subject] = registry
	case "_authToken":
		n.upstream.authorization[urlPrefix] = "Bearer " + value
	case "_auth":
		n.upstream.authorization[urlPrefix] = "Basic " + value
	case "_password":
		password, _ := base64.StdEncoding.DecodeString(value)
		n.upstream.authorization[urlPrefix] = basicAuth(settings[subject+":username"], string(password))
	}
	return nil
}

// Get implements Registry.
func (n *Npm) Get(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	if match := npmTarball.FindStringSubmatch(path); match != nil {
		return n.getTarball(ctx, match[2], match[1])
	}
	if match := npmDownload.FindStringSubmatch(path); match != nil {
		return n.getListedTarball(ctx, match[1], func(version, _ string) bool { return version == match[2] })
	}
	if match := npmMetadata.FindStringSubmatch(path); match != nil {
		return n.getMetadata(ctx, match[1], header)
	}
	return nil, ErrDenied
}

func (n *Npm) getTarball(ctx context.Context, name, file string) (*http.Response, error) {
	route, err := n.routeOf(name)
	if err != nil {
		return nil, err
	}
	if route.standsInFor == "" {
		return n.upstream.get(ctx, joinURL(route.registry, file), nil)
	}
	return n.getListedTarball(ctx, name, func(_, tarball string) bool { return path.Base(tarball) == path.Base(file) })
}

// getListedTarball fetches the tarball of the version that isWanted picks from a package's metadata. Whatever host
// the metadata names, it asks only the registry.
func (n *Npm) getListedTarball(
	ctx context.Context, name string, isWanted func(version, tarball string) bool,
) (*http.Response, error) {
	route, err := n.routeOf(name)
	if err != nil {
		return nil, err
	}
	document, failure, err := n.readMetadata(ctx, name, route, http.Header{"Accept": {npmShortMetadata}})
	if failure != nil || err != nil {
		return failure, err
	}
	for version, manifest := range document.Versions {
		tarball, err := url.Parse(manifest.dist().Tarball)
		if err != nil || !isWanted(version, tarball.Path) {
			continue
		}
		if match := npmTarball.FindStringSubmatch(tarball.Path); match != nil && match[2] == name {
			return n.upstream.get(ctx, joinURL(route.registry, match[1]), nil)
		}
		if match := npmDownload.FindStringSubmatch(tarball.Path); match != nil && match[1] == name {
			return n.upstream.get(ctx, route.registry.ResolveReference(&url.URL{Path: tarball.Path}).String(), nil)
		}
	}
	if route.standsInFor != "" {
		return nil, route.withheld(name)
	}
	return reply(http.StatusNotFound, "text/plain", ""), nil
}

func (n *Npm) getMetadata(ctx context.Context, name string, header http.Header) (*http.Response, error) {
	route, err := n.routeOf(name)
	if err != nil {
		return nil, err
	}
	if n.Locked[name] == nil && n.Redirect == nil && route.standsInFor == "" {
		return n.upstream.get(ctx, route.metadataURL(name), header)
	}
	document, failure, err := n.readMetadata(ctx, name, route, header)
	if failure != nil || err != nil {
		return failure, err
	}
	if locked := n.Locked[name]; locked != nil {
		document.keep(func(version string, _ npmManifest) bool { return slices.Contains(locked, version) })
	}
	if n.Redirect != nil {
		document.redirect(name, n.Redirect)
	}
	body, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return reply(http.StatusOK, "application/json", string(body)), nil
}
