package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// maxAttestationsSize bounds what a registry serves for one archive. A real answer has some 20 KiB.
const maxAttestationsSize = 1 << 20

// Attestations is a registry's answer on the provenance of one archive. Nothing in it has been verified.
type Attestations struct {
	Registry string // the host that was asked; it may be set beside an error too
	Filename string // of the archive, at a Python index
	Document []byte // nil if the registry lists none
}

// Attestations fetches those of one version, if its metadata lists any. Whatever host the metadata names, it asks
// only the registry.
func (n *Npm) Attestations(ctx context.Context, name, version string) (Attestations, error) {
	route := n.routeFor(name, "")
	found := Attestations{Registry: route.registry.Host}
	document, failure, err := n.readMetadata(ctx, name, route, http.Header{"Accept": {npmShortMetadata}})
	if err != nil {
		return found, err
	}
	if failure != nil {
		defer failure.Body.Close()
		return found, fmt.Errorf("%s answered %d for %s", found.Registry, failure.StatusCode, name)
	}
	manifest, isListed := document.Versions[version]
	if !isListed {
		return found, fmt.Errorf("%s does not list version %s", found.Registry, version)
	}
	if manifest.dist().Attestations == nil {
		return found, nil
	}
	release := strings.Replace(name, "/", "%2f", 1) + "@" + url.PathEscape(version)
	address := joinURL(route.registry, "-/npm/v1/attestations/"+release)
	found.Document, err = n.upstream.getAttestations(ctx, address, "application/json")
	return found, err
}

// Attestations fetches the provenance object of the project's file that has some SHA-256, if the index links to one.
func (p *PyPI) Attestations(ctx context.Context, project, version, sha256 string) (Attestations, error) {
	for _, index := range p.indexes {
		files, err := p.listAt(ctx, index, project)
		if err != nil {
			return Attestations{Registry: index.Host}, err
		}
		if len(files) == 0 {
			continue
		}
		found := Attestations{Registry: index.Host}
		file, err := attestedFile(files, sha256)
		if err != nil || file.Provenance == "" {
			return found, err
		}
		found.Filename = file.Filename
		address := provenanceURL(index, project, version, file)
		found.Document, err = p.upstream.getAttestations(ctx, address, "application/vnd.pypi.integrity.v1+json")
		return found, err
	}
	return Attestations{}, fmt.Errorf("no index lists %s", project)
}

// attestedFile returns the file that has some SHA-256. If no file at all has provenance it need not be found,
// since some indexes give no hashes.
func attestedFile(files []Distribution, sha256 string) (Distribution, error) {
	for _, file := range files {
		if strings.EqualFold(file.Hashes["sha256"], sha256) {
			return file, nil
		}
	}
	if slices.ContainsFunc(files, func(file Distribution) bool { return file.Provenance != "" }) {
		return Distribution{}, errors.New("the index lists no file with the hash of the pinned archive")
	}
	return Distribution{}, nil
}

// provenanceURL returns a file's link if that stays at the index. A mirror may pass on links to a host that this
// machine cannot reach, so for those it returns the same place in the mirror's own integrity API.
func provenanceURL(index *url.URL, project, version string, file Distribution) string {
	link, err := index.JoinPath(project + "/").Parse(file.Provenance)
	if err == nil && link.Scheme == index.Scheme && link.Host == index.Host {
		return link.String()
	}
	return index.JoinPath("../integrity", project, version, url.PathEscape(file.Filename), "provenance").String()
}

// getAttestations reads a document that the registry has listed, so its absence is an error.
func (u *upstream) getAttestations(ctx context.Context, address, mediaType string) ([]byte, error) {
	response, err := u.get(ctx, address, http.Header{"Accept": {mediaType}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the registry lists attestations, but answered %d when asked for them",
			response.StatusCode)
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, maxAttestationsSize+1))
	if err != nil {
		return nil, err
	}
	if len(document) > maxAttestationsSize {
		return nil, fmt.Errorf("its attestations are larger than %d MiB", maxAttestationsSize>>20)
	}
	return document, nil
}
