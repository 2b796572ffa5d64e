// Package build locks, installs and builds a server inside the sandbox. A step
// either has the package proxy or runs submitted code, never both.
// Only a Dockerfile's build has both (dockerfile.go).
//
// Each exported method of Job builds one kind of source. It chooses a runtime
// (runtime.go), resolves and installs the dependencies (node_install.go,
// python_resolve.go, golang.go), works out the command, and returns a Result.
package build

import (
	"net/http"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/reports"
)

// Job builds one server in App.
type Job struct {
	App       App
	Manifest  *manifest.Manifest
	Helper    string // the path of vet-scan
	Sandbox   sandbox.Runner
	Watcher   sandbox.Watcher // runs the scripts whose output is kept; may be nil
	Limits    sandbox.Limits
	Work      *workdir.Dir
	Snapshots snapshot.Cache
	Progress  func(string)
	Pins      []reports.Package // the only versions of these packages that may be used
	Runtimes  runtimes.Request

	// Member is the server's folder in App. It is "." or empty, unless the server is one part of a larger project.
	Member     string
	OwnSources OwnSources

	// Packed is set once App is a layer in the cache. From then on it may only be read.
	Packed *layer.Kept
	// Decisions records every download that was asked for. It is no part of Result, since a failed build has it too.
	Decisions []proxy.Decision
	// Findings are what the build has to say in the report.
	Findings []reports.Finding

	gitFetches int
}

// Result is what a build found out and made.
type Result struct {
	Name, Version, Description string
	Runtime                    snapshot.Runtime
	Command                    []string // empty if none could be worked out
	Own                        []string // the server's own code, relative to App
	Installed

	// What the scanners need beyond the image.
	ScanMounts []sandbox.Mount
	ScanEnv    []string
}

// Installed is what resolving the dependencies gave.
type Installed struct {
	Lock         string // every dependency with its hash; the source digest covers it, so its form is fixed
	Dependencies []reports.Package
	Scripts      []sandbox.Script // the code that an ordinary install would have run
}

// refuse records downloads that are refused although no request for them reaches the proxy.
func (j *Job) refuse(addresses []string) {
	for _, address := range addresses {
		j.Decisions = append(j.Decisions, proxy.Decision{Request: "GET " + address, Status: http.StatusForbidden})
	}
}
