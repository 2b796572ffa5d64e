// Package sandbox describes a confined job, so that the rooms which need one
// do not depend on how it is provided.
package sandbox

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/config/autorun"
)

// These are the same in every sandbox, because servers write them into their
// descriptions and the surface digest would otherwise never settle.
const (
	Hostname  = "workstation"
	User      = "dev"
	UserID    = 1000
	Home      = "/home/dev"
	State     = Home + "/.local/state" // for what a server keeps from one run to the next
	App       = "/app"
	Workspace = "/workspace"
	Path      = "/app/.venv/bin:/app/node_modules/.bin:/usr/local/bin:/usr/bin:/bin"

	// RelayAddress is where a job reaches its Spec.Relay.
	RelayAddress = "127.0.0.1:4873"
)

// Runner runs a job to its end in a new sandbox. The error is for a sandbox
// that could not be had; a job that failed is told by the Result.
type Runner interface {
	Run(ctx context.Context, spec Spec) (Result, error)
}

// Spec is one job and all that it may see.
type Spec struct {
	Task    string   // what the job is for, as the audit log will name it
	Layers  []string // unpacked image layers, lowest first
	Image   v1.Image `json:"-"` // the image that Layers are, if they are one
	Mounts  []Mount
	Files   map[string]string // laid over the image, read-only, by absolute path
	Scratch []string          // writable folders besides the home and temporary ones
	Command []string
	Env     []string
	Dir     string
	Relay   string // a Unix socket on the host: the job's only way out
	Limits  Limits
	// Programs, if set, are all that may be started: names on the PATH, files and whole folders.
	Programs []string
	// Addresses are the literal IPv4 ones that it may reach. A container can take an address only as it starts.
	Addresses []netip.Addr `json:",omitempty"`
	// Autorun keeps the files that run by themselves from being changed in the user's folders.
	Autorun autorun.Guard
}

// Access says what a job's writes to a Mount do.
type Access int

// The kinds of Access.
const (
	ReadOnly  Access = iota
	Writable         // writes reach the host folder
	Throwaway        // writes go to scratch space and end with the job
)

// Mount shows a file or folder of the host to a job.
type Mount struct {
	Host, Path string
	Access     Access
	Granted    bool // it is the user's own, not vet's
}

// Limits bound a job. Reaching any of them ends it.
type Limits struct {
	MemoryBytes  int64         `json:"memory_bytes"`
	Processes    int           `json:"processes"` // threads count, as they do for the kernel
	ScratchBytes int64         `json:"scratch_bytes"`
	OutputBytes  int64         `json:"output_bytes"`
	Time         time.Duration `json:"time_ns"`
}

// Reason is why a sandbox ended.
type Reason string

// The reasons for which a sandbox ends.
const (
	Exited       Reason = "exited"
	Stopped      Reason = "stopped"
	Interrupted  Reason = "interrupted"
	Broken       Reason = "cut off" // the sandbox itself stopped answering
	MemoryLimit  Reason = "memory limit"
	ProcessLimit Reason = "process limit"
	ScratchLimit Reason = "scratch space limit"
	OutputLimit  Reason = "output limit"
	TimeLimit    Reason = "time limit"
)

// Ending is how a sandbox ended.
type Ending struct {
	Reason Reason `json:"reason"`
	Status int    `json:"status"` // the command's exit status; 128+N for signal N
	// Only a Journal is told these.
	Start, Life, Teardown time.Duration `json:"-"`
}

// Detail is what the audit log says of the end of a task's sandbox.
func (e Ending) Detail(task string) map[string]any {
	return map[string]any{
		"task":        task,
		"reason":      e.Reason,
		"status":      e.Status,
		"ms":          Milliseconds(e.Life),
		"start_ms":    Milliseconds(e.Start),
		"teardown_ms": Milliseconds(e.Teardown),
	}
}

// Milliseconds returns a duration in milliseconds, to three decimal places.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// HitLimit reports whether one of the Limits ended the sandbox.
func (e Ending) HitLimit() bool {
	return e.Reason != Exited && e.Reason != Stopped && e.Reason != Interrupted && e.Reason != Broken
}

func (e Ending) String() string {
	switch {
	case e.Reason == Exited:
		return fmt.Sprintf("exited with status %d", e.Status)
	case e.HitLimit():
		return "was stopped at the " + string(e.Reason)
	}
	return "was " + string(e.Reason)
}

// Result is what a finished job left.
type Result struct {
	Ending Ending
	Stdout []byte
	Stderr string // its last part only
}

// Succeeded reports whether the job ran to its end without fault.
func (r Result) Succeeded() bool { return r.Ending == Ending{Reason: Exited} }

// Journal hears of each sandbox's start and end.
type Journal interface {
	SandboxStarted(task string, limits Limits)
	SandboxEnded(task string, ending Ending)
}
