package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/reports"
)

// scanDocument scans a saved listing or a client's configuration. It returns nil for a target, which is pinned instead.
func (p *Pipeline) scanDocument(ctx context.Context, path string) (*reports.Report, error) {
	began := time.Now()
	if !isDocument(path) {
		return nil, nil
	}
	document, err := readDocument(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	servers, isConfig, err := clientconfig.Servers(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	fields := mcpwire.AsObject(document)
	hasToolList := bytes.HasPrefix(fields["tools"], []byte("["))
	hasOtherLists := fields.Has("prompts") || fields.Has("resources")
	isServerJSON := fields.Has("packages") || fields.Has("remotes") || fields.Has("server")

	report := &reports.Report{Schema: reports.Schema, Target: path, Source: "file:" + path, Name: filepath.Base(path)}
	switch {
	case hasToolList, hasOtherLists && !isConfig:
		report.Name = strings.TrimSuffix(report.Name, filepath.Ext(path))
		report.Version = fields.Text("version")
		report.Coverage.Limits = []string{"its code, and what it does when it runs; vet submit shows those"}
		addSurface(report, document)
	case isConfig:
		if err := p.addConfiguredServers(ctx, report, servers); err != nil {
			return nil, err
		}
	case isServerJSON:
		return nil, nil
	default:
		return nil, fmt.Errorf(`%s is not a listing (it has no list of "tools"), `+
			`a client's configuration (it has no "mcpServers" or the like) or a server.json`, path)
	}
	report.Timings = map[string]int64{"total": time.Since(began).Milliseconds()}
	return report, nil
}

var packagedServers = []string{".mcpb", ".dxt", ".wasm"}

// isDocument reports whether path is a file, other than a packaged server.
func isDocument(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !slices.Contains(packagedServers, strings.ToLower(filepath.Ext(path)))
}

// readDocument returns a file as JSON. A listing that was saved as a bare list of tools, or with its JSON-RPC
// envelope, is returned as {"tools": [...]}.
func readDocument(path string) (json.RawMessage, error) {
	document, err := clientconfig.ReadDocument(path)
	if err != nil {
		return nil, err
	}
	if document[0] == '[' {
		return slices.Concat([]byte(`{"tools":`), document, []byte("}")), nil
	}
	if result := mcpwire.AsObject(document)["result"]; mcpwire.AsObject(result).Has("tools") {
		return result, nil
	}
	return document, nil
}
