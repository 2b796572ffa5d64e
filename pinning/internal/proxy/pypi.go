package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html"
)

const simpleJSON = "application/vnd.pypi.simple.v1+json"

var pypiProject = regexp.MustCompile(`^/simple/([A-Za-z0-9][\w.-]*)/$`)

// PyPI is the host's Python package index, and any extra ones.
type PyPI struct {
	CutOff   time.Time // if set, files uploaded later are not listed
	upstream *upstream
	indexes  []*url.URL
	wheels   sync.Map // file name to URL, for the wheels that an index has listed
}

// Distribution is a file that an index lists, in the JSON form of the simple API.
type Distribution struct {
	Filename       string            `json:"filename"`
	URL            string            `json:"url"`
	Hashes         map[string]string `json:"hashes"`
	RequiresPython string            `json:"requires-python,omitempty"`
	Yanked         any               `json:"yanked,omitempty"`
	UploadTime     string            `json:"upload-time,omitempty"`
}

// uploaded is the zero time if the index does not say.
func (d Distribution) uploaded() time.Time {
	uploaded, _ := time.Parse(time.RFC3339, d.UploadTime)
	return uploaded
}

// Released returns when the last file of a version was uploaded, or with no version, of the project.
func (p *PyPI) Released(ctx context.Context, project, version string) (last time.Time, err error) {
	files, err := p.List(ctx, project)
	for _, file := range files {
		ofVersion := version == "" || strings.Contains(file.Filename, "-"+version+"-") || strings.Contains(file.Filename, "-"+version+".tar")
		if ofVersion && file.uploaded().After(last) {
			last = file.uploaded()
		}
	}
	return last, err
}

// NewPyPI reads the host's pip and uv settings.
func NewPyPI() (*PyPI, error) {
	files := []string{
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", inHome(".pip/pip.conf"),
		cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")) + "/pip/pip.conf", os.Getenv("PIP_CONFIG_FILE"),
	}
	global, install := readINI("global", files...), readINI("install", files...)
	setting := func(key string) string {
		underscored := strings.ReplaceAll(key, "-", "_")
		return cmp.Or(os.Getenv("PIP_"+strings.ToUpper(underscored)), install[key], install[underscored], global[key], global[underscored])
	}
	u, err := newUpstream(setting("proxy"), setting("cert"), os.Getenv("REQUESTS_CA_BUNDLE"))
	if err != nil {
		return nil, err
	}
	p := &PyPI{upstream: u}
	primary := cmp.Or(setting("index-url"), os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"), "https://pypi.org/simple/")
	// The first index that knows a name has it, and a company's own come first:
	// merging them would let a public package take over a private name.
	for _, address := range append(strings.Fields(setting("extra-index-url")), primary) {
		index, err := u.registry(address)
		if err != nil {
			return nil, err
		}
		p.indexes = append(p.indexes, index)
	}
	return p, nil
}

// Get implements Registry. It serves wheels only: pip runs a source
// distribution's code as it downloads it, while the proxy would be open.
func (p *PyPI) Get(ctx context.Context, requested string, _ http.Header) (*http.Response, error) {
	if name, ok := strings.CutPrefix(requested, "/files/"); ok {
		if address, listed := p.wheels.Load(name); listed {
			return p.Download(ctx, address.(string))
		}
	}
	match := pypiProject.FindStringSubmatch(requested)
	if match == nil {
		return nil, ErrDenied
	}
	files, err := p.List(ctx, match[1])
	if err != nil || len(files) == 0 {
		return reply(http.StatusNotFound, "text/plain", ""), err
	}
	wheels := []Distribution{}
	for _, file := range files {
		if strings.HasSuffix(file.Filename, ".whl") {
			p.wheels.Store(file.Filename, file.URL)
			file.URL = "/files/" + url.PathEscape(file.Filename)
			wheels = append(wheels, file)
		}
	}
	body, err := json.Marshal(map[string]any{"meta": map[string]string{"api-version": "1.0"}, "name": match[1], "files": wheels})
	return reply(http.StatusOK, simpleJSON, string(body)), err
}

// Download fetches a file that List named.
func (p *PyPI) Download(ctx context.Context, address string) (*http.Response, error) {
	return p.upstream.get(ctx, address, nil)
}

// List returns a project's files, or none if no index knows it.
func (p *PyPI) List(ctx context.Context, project string) ([]Distribution, error) {
	for _, index := range p.indexes {
		if files, err := p.listAt(ctx, index, project); err != nil || len(files) > 0 {
			return slices.DeleteFunc(files, func(file Distribution) bool { return !p.CutOff.IsZero() && file.uploaded().After(p.CutOff) }), err
		}
	}
	return nil, nil
}

func (p *PyPI) listAt(ctx context.Context, index *url.URL, project string) ([]Distribution, error) {
	response, err := p.upstream.get(ctx, join(index, project+"/"), http.Header{"Accept": {simpleJSON + ", text/html;q=0.1"}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, nil
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s for %s", index.Host, response.Status, project)
	}
	var page struct{ Files []Distribution }
	body := io.LimitReader(response.Body, maxMetadataSize)
	if !strings.Contains(response.Header.Get("Content-Type"), "json") {
		page.Files = parseLinks(body)
	} else if err := json.NewDecoder(body).Decode(&page); err != nil {
		return nil, fmt.Errorf("read the index page of %s: %w", project, err)
	}
	for i, file := range page.Files {
		if absolute, err := response.Request.URL.Parse(file.URL); err == nil {
			page.Files[i].URL = absolute.String()
		}
	}
	return page.Files, nil
}

// parseLinks reads <a href="x.whl#sha256=…" data-requires-python="…">.
func parseLinks(page io.Reader) (files []Distribution) {
	for tokens := html.NewTokenizer(page); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type != html.StartTagToken || token.Data != "a" {
			continue
		}
		file := Distribution{Hashes: map[string]string{}}
		for _, attribute := range token.Attr {
			switch attribute.Key {
			case "data-requires-python":
				file.RequiresPython = attribute.Val
			case "data-upload-time":
				file.UploadTime = attribute.Val
			case "data-yanked":
				file.Yanked = true
			case "href":
				if link, err := url.Parse(attribute.Val); err == nil {
					if algorithm, sum, ok := strings.Cut(link.Fragment, "="); ok {
						file.Hashes[algorithm] = sum
					}
					link.Fragment = ""
					file.Filename, file.URL = path.Base(link.Path), link.String()
				}
			}
		}
		files = append(files, file)
	}
	return files
}
