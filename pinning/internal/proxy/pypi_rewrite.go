package proxy

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
)

// Rewriting has a PyPI serve changed copies of its wheels. It is how pip is made to resolve with overrides, of which
// it knows nothing. The copies are only for resolving, so each original is kept.
type Rewriting struct {
	Originals string // the folder that gets each wheel as the index has it
	Copy      func(to io.Writer, wheel string) error
}

// getRewritten downloads a wheel, checks it against the index's hash, and serves its changed copy.
func (p *PyPI) getRewritten(ctx context.Context, wheel Distribution) (*http.Response, error) {
	if filepath.Base(wheel.Filename) != wheel.Filename {
		return nil, ErrDenied
	}
	download, err := p.Download(ctx, wheel.URL)
	if err != nil {
		return nil, err
	}
	original := filepath.Join(p.Rewriting.Originals, wheel.Filename)
	if _, err := Save(download, original, wheel.Hashes["sha256"]); err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(p.Rewriting.Copy(writer, original)) }()
	response := reply(http.StatusOK, "application/zip", "")
	response.Body = reader
	return response, nil
}
