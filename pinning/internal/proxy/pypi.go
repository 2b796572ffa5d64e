package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// pypiProject matches /simple/notes-mcp/.
var pypiProject = regexp.MustCompile(`^/simple/([A-Za-z0-9][\w.-]*)/$`)

// PyPI is the host's Python package index, and any extra ones.
type PyPI struct {
	CutOff    time.Time  // if set, files uploaded later are not listed
	Rewriting *Rewriting // if set, wheels are served changed
	// Offers, if set, picks the wheels that a project's page lists. pip takes seconds to pass over those of other
	// systems, of which one project can have tens of thousands.
	Offers func(filename string) bool

	upstream *upstream
	routing  routing
	indexes  []*url.URL
	wheels   sync.Map // file name to Distribution, for the wheels that an index has listed
}

// NewPyPI reads the host's pip and uv settings.
func NewPyPI() (*PyPI, error) { return newPyPI(readPipSettings()) }

func newPyPI(settings pipSettings) (*PyPI, error) {
	u, err := newUpstream(settings.proxy, settings.caFile, os.Getenv("REQUESTS_CA_BUNDLE"))
	if err != nil {
		return nil, err
	}
	p := &PyPI{upstream: u}
	// The first index that knows a name has it, and a company's own come first:
	// merging them would let a public package take over a private name.
	for _, address := range append(settings.extraIndexes, settings.index) {
		index, err := u.addRegistry(address)
		if err != nil {
			return nil, err
		}
		p.indexes = append(p.indexes, index)
	}
	return p, nil
}

// Get implements Registry. It serves wheels only: pip runs a source
// distribution's code as it downloads it, while the proxy would be open.
func (p *PyPI) Get(ctx context.Context, path string, _ http.Header) (*http.Response, error) {
	if filename, isFile := strings.CutPrefix(path, "/files/"); isFile {
		return p.getWheel(ctx, filename)
	}
	if match := pypiProject.FindStringSubmatch(path); match != nil {
		return p.getProjectPage(ctx, match[1])
	}
	return nil, ErrDenied
}

// getWheel serves a wheel that a project's page has offered, and no other file.
func (p *PyPI) getWheel(ctx context.Context, filename string) (*http.Response, error) {
	wheel, offered := p.wheels.Load(filename)
	if !offered {
		return nil, ErrDenied
	}
	if p.Rewriting != nil {
		return p.getRewritten(ctx, wheel.(Distribution))
	}
	return p.Download(ctx, wheel.(Distribution).URL)
}

// getProjectPage lists a project's wheels, each at an address of this proxy.
func (p *PyPI) getProjectPage(ctx context.Context, project string) (*http.Response, error) {
	files, err := p.List(ctx, project)
	if err != nil {
		return nil, err
	}
	// A package that is kept back has an empty page, since it is not one that the registry lacks.
	isKeptBack := slices.ContainsFunc(p.Unserved(), func(u Unserved) bool { return u.Project == project })
	if len(files) == 0 && !isKeptBack {
		return reply(http.StatusNotFound, "text/plain", ""), nil
	}
	wheels := []Distribution{}
	for _, file := range files {
		if p.isOffered(file.Filename) {
			p.wheels.Store(file.Filename, file)
			if p.Rewriting != nil {
				file.Hashes = map[string]string{} // they are those of the original
			}
			file.URL = "/files/" + url.PathEscape(file.Filename)
			file.Provenance = "" // the build is told of no address outside
			wheels = append(wheels, file)
		}
	}
	body, err := json.Marshal(map[string]any{
		"meta":  map[string]string{"api-version": "1.0"},
		"name":  project,
		"files": wheels,
	})
	if err != nil {
		return nil, err
	}
	return reply(http.StatusOK, simpleJSON, string(body)), nil
}

func (p *PyPI) isOffered(filename string) bool {
	return strings.HasSuffix(filename, ".whl") && (p.Offers == nil || p.Offers(filename))
}

// Download fetches a file that List named.
func (p *PyPI) Download(ctx context.Context, address string) (*http.Response, error) {
	return p.upstream.get(ctx, address, nil)
}

// listAtFirst returns a project's files at the first of some indexes that knows it.
func (p *PyPI) listAtFirst(ctx context.Context, indexes []*url.URL, project string) ([]Distribution, error) {
	for _, index := range indexes {
		files, err := p.listAt(ctx, index, project)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			return slices.DeleteFunc(files, p.isAfterCutOff), nil
		}
	}
	return nil, nil
}

func (p *PyPI) isAfterCutOff(file Distribution) bool {
	return !p.CutOff.IsZero() && file.uploaded().After(p.CutOff)
}

func (p *PyPI) listAt(ctx context.Context, index *url.URL, project string) ([]Distribution, error) {
	header := http.Header{"Accept": {simpleJSON + ", text/html;q=0.1"}}
	response, err := p.upstream.get(ctx, joinURL(index, project+"/"), header)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, nil
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s for %s", index.Host, response.Status, project)
	}
	files, err := readProjectPage(response)
	if err != nil {
		return nil, fmt.Errorf("read the index page of %s: %w", project, err)
	}
	return files, nil
}

// Released returns when the last file of a version was uploaded, or with no version, of the project.
func (p *PyPI) Released(ctx context.Context, project, version string) (time.Time, error) {
	files, err := p.List(ctx, project)
	if err != nil {
		return time.Time{}, err
	}
	var last time.Time
	for _, file := range files {
		counts := version == "" || file.isOfVersion(version)
		if counts && file.uploaded().After(last) {
			last = file.uploaded()
		}
	}
	return last, nil
}
