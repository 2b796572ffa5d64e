package proxy

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// simpleJSON is the media type of a project's page in the JSON form of the simple API.
const simpleJSON = "application/vnd.pypi.simple.v1+json"

// Distribution is a file that an index lists, in the JSON form of the simple API.
type Distribution struct {
	Filename       string            `json:"filename"`
	URL            string            `json:"url"`
	Hashes         map[string]string `json:"hashes"`
	RequiresPython string            `json:"requires-python,omitempty"`
	Yanked         any               `json:"yanked,omitempty"`
	UploadTime     string            `json:"upload-time,omitempty"`
	Provenance     string            `json:"provenance,omitempty"` // a link
}

// uploaded is the zero time if the index does not say.
func (d Distribution) uploaded() time.Time {
	uploaded, _ := time.Parse(time.RFC3339, d.UploadTime)
	return uploaded
}

// isOfVersion goes by the file's name: notes-1.0-py3-none-any.whl and notes-1.0.tar.gz are of version 1.0.
func (d Distribution) isOfVersion(version string) bool {
	return strings.Contains(d.Filename, "-"+version+"-") || strings.Contains(d.Filename, "-"+version+".tar")
}

// readProjectPage returns the files that a page of the simple API lists, in JSON or in HTML, with absolute URLs.
func readProjectPage(response *http.Response) ([]Distribution, error) {
	var page struct{ Files []Distribution }
	body := io.LimitReader(response.Body, maxMetadataSize)
	if !strings.Contains(response.Header.Get("Content-Type"), "json") {
		page.Files = parseLinks(body)
	} else if err := json.NewDecoder(body).Decode(&page); err != nil {
		return nil, err
	}
	for i, file := range page.Files {
		if absolute, err := response.Request.URL.Parse(file.URL); err == nil {
			page.Files[i].URL = absolute.String()
		}
	}
	return page.Files, nil
}

// parseLinks reads each <a href="x.whl#sha256=…" data-requires-python="…"> of a page.
func parseLinks(page io.Reader) []Distribution {
	var files []Distribution
	tokens := html.NewTokenizer(page)
	for tokens.Next() != html.ErrorToken {
		if token := tokens.Token(); token.Type == html.StartTagToken && token.Data == "a" {
			files = append(files, linkedFile(token.Attr))
		}
	}
	return files
}

func linkedFile(attributes []html.Attribute) Distribution {
	file := Distribution{Hashes: map[string]string{}}
	for _, attribute := range attributes {
		switch attribute.Key {
		case "data-requires-python":
			file.RequiresPython = attribute.Val
		case "data-upload-time":
			file.UploadTime = attribute.Val
		case "data-provenance":
			file.Provenance = attribute.Val
		case "data-yanked":
			file.Yanked = true
		case "href":
			file.setLink(attribute.Val)
		}
	}
	return file
}

// setLink takes a file's name, URL and hash from a link such as ../x.whl#sha256=….
func (d *Distribution) setLink(href string) {
	link, err := url.Parse(href)
	if err != nil {
		return
	}
	if algorithm, sum, found := strings.Cut(link.Fragment, "="); found {
		d.Hashes[algorithm] = sum
	}
	link.Fragment = ""
	d.Filename = path.Base(link.Path)
	d.URL = link.String()
}
