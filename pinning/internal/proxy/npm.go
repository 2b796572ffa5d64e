package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// npmName matches notes and @acme/notes, and captures the scope.
const npmName = `(?:(@[\w~-][\w.~-]*)/)?[A-Za-z0-9_][\w.~-]*`

// Only these two shapes are allowed. A registry's other routes, such as /-/whoami,
// would answer with the host's authority.
var (
	// npmMetadata matches /@acme/notes.
	npmMetadata = regexp.MustCompile(`^/(` + npmName + `)$`)
	// npmTarball matches /@acme/notes/-/notes-1.0.0.tgz. A mirror's own path may come first, since npm takes it
	// from the metadata.
	npmTarball = regexp.MustCompile(`/(` + npmName + `/-/(?:@[\w.~-]+/)?[\w.~+-]+\.tgz)$`)
)

// Npm is the host's npm registry, and those that it has for scopes.
type Npm struct {
	// Locked hides every other version of the packages that it names.
	Locked map[string][]string

	upstream   *upstream
	registries map[string]*url.URL // by scope; "" is the default
}

// NewNpm reads the host's npm settings. The submission's own .npmrc is never read.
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
		return n.getTarball(ctx, match[1], match[2])
	}
	if match := npmMetadata.FindStringSubmatch(path); match != nil {
		return n.getMetadata(ctx, match[1], match[2], header)
	}
	return nil, ErrDenied
}

func (n *Npm) getTarball(ctx context.Context, path, scope string) (*http.Response, error) {
	return n.upstream.get(ctx, joinURL(n.registryOf(scope), path), nil)
}

func (n *Npm) getMetadata(ctx context.Context, name, scope string, header http.Header) (*http.Response, error) {
	address := joinURL(n.registryOf(scope), strings.Replace(name, "/", "%2f", 1))
	locked := n.Locked[name]
	if locked == nil {
		return n.upstream.get(ctx, address, header)
	}
	// Without the build's Accept-Encoding, net/http gives a body that can be read here.
	response, err := n.upstream.get(ctx, address, http.Header{"Accept": header["Accept"]})
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	return onlyVersions(response.Body, name, locked)
}

func (n *Npm) registryOf(scope string) *url.URL { return cmp.Or(n.registries[scope], n.registries[""]) }

// onlyVersions rewrites a package's metadata to offer only some versions, the last of them as "latest".
func onlyVersions(metadata io.Reader, name string, versions []string) (*http.Response, error) {
	var document struct {
		Name     string                     `json:"name"`
		Tags     map[string]string          `json:"dist-tags"`
		Versions map[string]json.RawMessage `json:"versions"`
	}
	if err := json.NewDecoder(io.LimitReader(metadata, maxMetadataSize)).Decode(&document); err != nil {
		return nil, fmt.Errorf("read the metadata of %s: %w", name, err)
	}
	maps.DeleteFunc(document.Versions, func(version string, _ json.RawMessage) bool {
		return !slices.Contains(versions, version)
	})
	document.Tags = map[string]string{"latest": versions[len(versions)-1]}
	body, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return reply(http.StatusOK, "application/json", string(body)), nil
}
