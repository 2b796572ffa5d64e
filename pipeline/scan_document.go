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
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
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
	document, err := readAsJSON(path)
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

// readAsJSON reads a JSON, JSONC or TOML file.
func readAsJSON(path string) (json.RawMessage, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		var table map[string]any
		if err := textfile.DecodeTOML(text, &table); err != nil {
			return nil, err
		}
		return json.Marshal(table)
	}
	if err := mcpwire.CheckSize(text); err != nil {
		return nil, err
	}
	var document json.RawMessage
	if err := textfile.DecodeJSON(text, &document); err != nil {
		return nil, err
	}
	return document, nil
}

func (p *Pipeline) addConfiguredServers(
	ctx context.Context, report *reports.Report, servers []clientconfig.Server,
) error {
	approved, err := p.approvedEntries(ctx)
	if err != nil {
		return err
	}
	isApproved := func(source, name, version string) bool {
		return slices.ContainsFunc(approved, func(entry registry.Entry) bool {
			return isEntryFor(entry, source, name, version)
		})
	}
	report.Servers = []reports.ConfiguredServer{}
	for _, server := range servers {
		configured, findings := scanners.ClientServer(server, isApproved)
		report.Servers = append(report.Servers, configured)
		report.Findings = append(report.Findings, findings...)
	}
	return nil
}

func (p *Pipeline) approvedEntries(ctx context.Context) ([]registry.Entry, error) {
	if p.Service != nil {
		return p.Service.Approved(ctx)
	}
	if p.History != nil {
		return p.History.Approved(ctx)
	}
	return nil, nil
}

// isEntryFor reports whether an entry is the server that a client starts: one from some source or, if the client
// starts vet run, one of some name.
func isEntryFor(entry registry.Entry, source, name, version string) bool {
	isSameServer := entry.Source == source || source == "" && entry.Name == name
	if !isSameServer {
		return false
	}
	if version == entry.Version || version == entry.Image {
		return true
	}
	// With no version, npx and uvx fetch the newest release, which need not be this one.
	fetchesNewest := strings.HasPrefix(source, "npm:") || strings.HasPrefix(source, "pypi:")
	return version == "" && !fetchesNewest
}
