// Package sandboxspec works out all that the sandbox of an approved server holds: its command, its environment,
// the programs that it may start, and the folders of this machine that it sees.
package sandboxspec

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// Server is an approved server, as it is to run.
type Server struct {
	Name, Source string
	User         string // who it runs for, if that is not the gateway's own user
	Launch       reports.Launch
	Permissions  reports.Permissions
	Program      sandbox.Program
	Launchers    []string          // the programs that it starts without needing a right to
	Held         map[string]string // the value that it is given for each credential
}

// Host is what the gateway and its user bring.
type Host struct {
	Home, Cache  string   // vet's own folders
	State        string   // the folder under which private homes are, if that is not the usual one
	Folders      []string // that the user grants, each perhaps ending in ":ro"
	AuthorityPEM string   // the root certificate of the egress proxy
	Limits       sandbox.Limits
}

// Build returns the specification of a server's sandboxes, and the folders in them that are its roots.
func Build(server Server, host Host) (spec sandbox.Spec, roots []string, err error) {
	mounts, roots, err := planMounts(server, host)
	if err != nil {
		return sandbox.Spec{}, nil, err
	}
	command, env := commandAndEnv(server)
	// A server runs for as long as its client stays, and says as much as it is asked.
	limits := host.Limits
	limits.Time = math.MaxInt64
	limits.OutputBytes = math.MaxInt64
	return sandbox.Spec{
		Task:     "serve a client",
		Layers:   server.Program.Layers,
		Image:    server.Program.Image,
		Mounts:   mounts,
		Files:    server.Program.NetworkFiles(host.AuthorityPEM),
		Scratch:  []string{sandbox.Workspace},
		Command:  command,
		Env:      server.Program.Environment(env),
		Dir:      server.Launch.Dir,
		Limits:   limits,
		Programs: allowedPrograms(server, command),
		Autorun:  guardOf(mounts, server, host),

		Addresses: literalAddresses(server.Permissions.Network),
	}, roots, nil
}

// literalAddresses returns, once each, the IPv4 addresses in some network rights that a sandbox does not have anyway.
func literalAddresses(rights []string) []netip.Addr {
	var addresses []netip.Addr
	for _, right := range rights {
		host, _, _ := strings.Cut(right, ":")
		address, err := netip.ParseAddr(host)
		if err != nil || address.IsUnspecified() || sandbox.IsOwnAddress(address) {
			continue
		}
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func commandAndEnv(server Server) (command []string, env map[string]string) {
	plan := launch.Plan{Launch: server.Launch}
	command, env = plan.Expand(server.Held)
	for name, value := range server.Held {
		if !slices.Contains(server.Launch.Secrets, name) { // It is optional, so the launch does not refer to it.
			env[name] = value
		}
	}
	return command, env
}

// allowedPrograms returns nil if the server may start any program.
func allowedPrograms(server Server, command []string) []string {
	if slices.Contains(server.Permissions.Exec, "*") {
		return nil
	}
	return slices.Concat(server.Launchers, server.Permissions.Exec, []string{command[0], sandbox.App})
}
