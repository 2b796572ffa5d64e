package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// skillFolder returns the folder of a target that is an agent skill or a plugin, or that is its SKILL.md.
func skillFolder(target string) (folder string, isSkill bool) {
	if kind, _, _ := strings.Cut(target, "/"); strings.Contains(kind, ":") {
		return "", false // as npm:notes is, whatever folders there are
	}
	folder = target
	if filepath.Base(target) == "SKILL.md" {
		folder = filepath.Dir(target)
	}
	return folder, scanners.IsSkill(folder)
}

// scanSkill reads a skill's text, and its scripts as it would a server's code. A folder that is a server as well
// is scanned as that, unless the target names its SKILL.md.
func (p *Pipeline) scanSkill(ctx context.Context, request Request, folder string) (*reports.Report, error) {
	target := request.Target
	request.Target = folder
	report, err := p.scanSkillFiles(ctx, request, target == folder && holdsAny(folder, serverSigns))
	if err != nil {
		return nil, err
	}
	findings, gaps, err := scanners.Skill(ctx, folder, report.Name, p.Policy.Text)
	if err != nil {
		return nil, err
	}
	report.Findings = append(report.Findings, findings...)
	report.Coverage.AddGaps(gaps...)
	return report, p.addPluginServers(ctx, report, folder)
}

// serverSigns are the files by which a folder may be a server.
var serverSigns = []string{
	"vet.yaml", "server.json", "Dockerfile", "go.mod", "main.go", "pyproject.toml", "setup.py", "server.py", "main.py",
	"package.json", "server.js", "server.ts", "index.js", "index.ts",
}

// scanSkillFiles scans a folder as a server if it may be one, and else as it is. A skill can have a project file
// only for its scripts, so a failure to build it is a gap, unless the folder says that it is a server.
func (p *Pipeline) scanSkillFiles(ctx context.Context, request Request, mayBeServer bool) (*reports.Report, error) {
	var gaps []reports.Gap
	if mayBeServer {
		report, err := p.scanTarget(ctx, request, false)
		if err == nil || ctx.Err() != nil || holdsAny(request.Target, []string{"vet.yaml", "server.json"}) {
			return report, err
		}
		cause, _, _ := strings.Cut(err.Error(), "\n")
		gaps = reports.GapsOf(reports.GapFiles, "it could not be scanned as a server, with its packages: "+cause)
	}
	report, err := p.scanTarget(ctx, request, true)
	if err != nil {
		return nil, err
	}
	report.Coverage.AddGaps(gaps...)
	report.Coverage.Limits = []string{"what its scripts do when they run, and the packages that they install"}
	return report, nil
}

func holdsAny(folder string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

// addPluginServers adds what is known of the servers that a plugin would add to the client.
func (p *Pipeline) addPluginServers(ctx context.Context, report *reports.Report, folder string) error {
	if !holdsAny(folder, []string{".mcp.json"}) {
		return nil
	}
	document, err := clientconfig.ReadDocument(filepath.Join(folder, ".mcp.json"))
	if err != nil {
		return err
	}
	servers, isConfig, err := clientconfig.Servers(document)
	if err != nil || !isConfig {
		const unread = "its .mcp.json lists servers in a form that vet cannot read"
		report.Coverage.AddGaps(reports.Gap{Kind: reports.GapFiles, Message: unread})
		return nil //nolint:nilerr // the gap says so
	}
	return p.addConfiguredServers(ctx, report, servers)
}
