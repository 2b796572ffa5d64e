package proxy

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// npmShortMetadata asks for only what an install needs.
const npmShortMetadata = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"

// npmDocument is a registry's metadata of one package.
type npmDocument struct {
	Name     string                 `json:"name"`
	Tags     map[string]string      `json:"dist-tags"`
	Versions map[string]npmManifest `json:"versions"`
}

// npmManifest is the package.json of one version, with what the registry adds.
type npmManifest map[string]json.RawMessage

type npmDist struct {
	Tarball, Integrity, Shasum string
	Attestations               any // nil if it has none
}

// readMetadata returns the versions of a package that its route may serve, or else the registry's failed response.
func (n *Npm) readMetadata(
	ctx context.Context, name string, route npmRoute, header http.Header,
) (document npmDocument, failure *http.Response, err error) {
	// Without the build's Accept-Encoding, net/http gives a body that can be read here.
	response, err := n.upstream.get(ctx, route.metadataURL(name), http.Header{"Accept": header["Accept"]})
	if err != nil {
		return npmDocument{}, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		if err := json.NewDecoder(io.LimitReader(response.Body, maxMetadataSize)).Decode(&document); err != nil {
			return npmDocument{}, nil, fmt.Errorf("read the metadata of %s: %w", name, err)
		}
	} else if route.standsInFor == "" {
		return npmDocument{}, reply(response.StatusCode, "text/plain", ""), nil
	}
	if route.standsInFor == "" {
		return document, nil, nil
	}
	document.keep(func(_ string, manifest npmManifest) bool { return manifest.hasHash(n.Hashes[name]) })
	if len(document.Versions) == 0 {
		return npmDocument{}, nil, route.withheld(name)
	}
	return document, nil, nil
}

// keep offers only some versions, and the highest of them as "latest".
func (d *npmDocument) keep(isKept func(version string, manifest npmManifest) bool) {
	maps.DeleteFunc(d.Versions, func(version string, manifest npmManifest) bool { return !isKept(version, manifest) })
	d.Tags = map[string]string{}
	if len(d.Versions) > 0 {
		byVersion := func(a, b string) int { return semver.Compare("v"+a, "v"+b) }
		d.Tags["latest"] = slices.MaxFunc(slices.Sorted(maps.Keys(d.Versions)), byVersion)
	}
}

// redirect has change rewrite the dependencies of each version.
func (d *npmDocument) redirect(name string, change func(name, version string, dependencies map[string]string)) {
	for version, manifest := range d.Versions {
		for _, field := range []string{"dependencies", "optionalDependencies"} {
			var dependencies map[string]string
			if json.Unmarshal(manifest[field], &dependencies) == nil {
				change(name, version, dependencies)
				manifest[field], _ = json.Marshal(dependencies) // strings always encode
			}
		}
	}
}

func (m npmManifest) dist() npmDist {
	var dist npmDist
	_ = json.Unmarshal(m["dist"], &dist) // one that cannot be read names no tarball, and matches no hash
	return dist
}

// hasHash reports whether the version's tarball has one of some integrities.
func (m npmManifest) hasHash(integrities []string) bool {
	dist := m.dist()
	own := strings.Fields(dist.Integrity)
	if sum, _ := hex.DecodeString(dist.Shasum); len(sum) > 0 {
		own = append(own, "sha1-"+base64.StdEncoding.EncodeToString(sum))
	}
	return slices.ContainsFunc(own, func(hash string) bool { return slices.Contains(integrities, hash) })
}
