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
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Scan reads a target, a saved listing or a client's configuration. It starts no server and stores nothing.
func (p *Pipeline) Scan(ctx context.Context, request Request) (*reports.Report, error) {
	report, err := p.scanFile(ctx, request.Target)
	if report == nil && err == nil {
		report, err = p.scanTarget(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	err = p.addNames(ctx, report)
	p.Policy.Judge(report)
	return report, err
}

func (p *Pipeline) scanTarget(ctx context.Context, request Request) (*reports.Report, error) {
	// The state folder is used if it is there, for its cache, but a scan does not make one.
	if _, err := os.Stat(p.Home.Work()); err != nil {
		scratch, err := workdir.New(os.TempDir())
		if err != nil {
			return nil, err
		}
		defer scratch.Close()
		borrowing := *p
		borrowing.scratch, p = Home(scratch.Path), &borrowing
	}
	request.Seed, request.Lock = 0, IgnoreLock
	return p.newSubmission(request).process(ctx, func(s *submission) error {
		if s.pinned.Remote != "" {
			return s.examineRemote(ctx)
		}
		s.Progress("scanning its files")
		if err := s.scanFiles(ctx); err != nil {
			return err
		}
		s.addFiles()
		err := s.addSupplyChain(ctx, s.report, s.files.SBOM)
		s.report.Coverage.Limits = append(s.report.Coverage.Limits, "what it advertises and does when it runs; vet submit shows that")
		return err
	})
}

// scanFile returns nil for anything that is not a listing or a client's configuration.
func (p *Pipeline) scanFile(ctx context.Context, path string) (*reports.Report, error) {
	began, extension := time.Now(), strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err != nil || info.IsDir() || slices.Contains([]string{".mcpb", ".dxt", ".wasm"}, extension) {
		return nil, nil //nolint:nilerr // it is then a target, and pinning says what is wrong with it
	}
	document, err := readDocument(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	fields := mcpwire.AsObject(document)
	if inner := mcpwire.AsObject(fields["result"]); inner.Has("tools") { // saved with its JSON-RPC envelope
		document, fields = fields["result"], inner
	}
	report := &reports.Report{Schema: reports.Schema, Target: path, Source: "file:" + path, Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	servers, isConfig, err := clientconfig.Servers(document)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case bytes.HasPrefix(fields["tools"], []byte("[")) || !isConfig && (fields.Has("prompts") || fields.Has("resources")):
		addListing(report, document)
		report.Version, report.Coverage.Limits = fields.Text("version"), []string{"its code, and what it does when it runs; vet submit shows those"}
	case isConfig:
		report.Name = filepath.Base(path)
		if err := p.addServers(ctx, report, servers); err != nil {
			return nil, err
		}
	case fields.Has("packages") || fields.Has("remotes") || fields.Has("server"):
		return nil, nil
	default:
		return nil, fmt.Errorf("%s is not a listing (it has no list of \"tools\"), a client's configuration (it has no \"mcpServers\" or the like) or a server.json", path)
	}
	report.Timings = map[string]int64{"total": time.Since(began).Milliseconds()}
	return report, nil
}

// readDocument returns a JSON, JSONC or TOML file as JSON.
func readDocument(path string) (document json.RawMessage, err error) {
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
	if mcpwire.TooDeep(text) {
		return nil, fmt.Errorf("it nests more than %d deep", mcpwire.MaxDepth)
	}
	if err = textfile.DecodeJSON(text, &document); err == nil && document[0] == '[' { // a bare list of tools
		document = slices.Concat([]byte(`{"tools":`), document, []byte("}"))
	}
	return document, err
}

func (p *Pipeline) addServers(ctx context.Context, report *reports.Report, servers []clientconfig.Server) (err error) {
	var approved []registry.Entry
	if p.Service != nil {
		approved, err = p.Service.Approved(ctx)
	} else if p.History != nil {
		approved, err = p.History.Approved(ctx)
	}
	if err != nil {
		return err
	}
	report.Servers = []reports.ConfiguredServer{}
	for _, server := range servers {
		configured, findings := scanners.ClientServer(server, func(source, name, version string) bool {
			return slices.ContainsFunc(approved, func(e registry.Entry) bool {
				matches := e.Source == source || source == "" && e.Name == name
				return matches && (version == e.Version || version == e.Image || version == "" && !strings.HasPrefix(source, "npm:") && !strings.HasPrefix(source, "pypi:"))
			})
		})
		report.Servers, report.Findings = append(report.Servers, configured), append(report.Findings, findings...)
	}
	return nil
}
