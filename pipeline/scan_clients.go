package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// addConfiguredServers adds to the report of a client's file what is known of each of its servers.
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
		configured.Next = safetext.Line(nextForServer(server, configured, approved, report.Target))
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

// nextForServer returns the command that vets a server in a client's file, or that puts vet run in its place.
// It returns "" if nothing is left to do.
func nextForServer(
	server clientconfig.Server, seen reports.ConfiguredServer, approved []registry.Entry, file string,
) string {
	launched, _ := launch.ParseCommand(server.Command)
	at := slices.IndexFunc(approved, func(entry registry.Entry) bool {
		return seen.Source != "" && entry.Source == seen.Source
	})
	switch {
	case launched.Kind == "vet" && seen.Approved:
		return ""
	case launched.Kind == "vet":
		return safetext.ShellWords("vet", "show", launched.Name)
	case at >= 0:
		return replacingCommand(server, approved[at].Name, file)
	case seen.Target != "":
		return safetext.ShellWords("vet", "submit", seen.Target)
	}
	return "vet submit FOLDER, with the folder of its source"
}

func replacingCommand(server clientconfig.Server, name, file string) string {
	client, isDefault := clientpaths.Owner(file)
	command := []string{"vet", "config", cmp.Or(client, "CLIENT"), name}
	if server.IsNested {
		return safetext.ShellWords(append(command, "--write")...) + ", and remove this entry"
	}
	if server.Name != name {
		command = append(command, "--as="+server.Name)
	}
	if isDefault {
		command = append(command, "--write")
	} else {
		command = append(command, "--file", file)
	}
	return safetext.ShellWords(command...)
}
