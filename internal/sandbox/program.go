package sandbox

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Helper is where vet-scan is mounted for the jobs that need it.
const Helper = "/opt/vet-scan"

// Program is a pinned server, unpacked and ready to be scanned or run.
type Program struct {
	Image   v1.Image `json:"-"`
	Layers  []string
	App     string   // the host folder that is /app in Layers
	Own     []string // the files and folders under App that are not dependencies
	Command []string
	Dir     string
	Scripts []Script

	// These are for an image that someone else built, in which App is the host folder of Dir.
	WholeImage  bool
	DefaultArgs []string
	ImageEnv    []string

	Runtime, RuntimeVersion string
	HasBrowser              bool `json:",omitempty"`

	// What the scanners need beyond the image, such as the Go toolchain.
	ScanMounts []Mount
	ScanEnv    []string
}

// Script is code that an ordinary install would have run.
type Script struct {
	Name    string
	Dir     string
	Command []string
	Env     []string
	Mounts  []Mount
}

// Watcher runs a script whose output is kept. It records all that the script does, so that this is judged with the
// server. The script sees layers and its own mounts, and no host answers it. The error is as a Runner's.
type Watcher interface {
	Watch(ctx context.Context, script Script, layers []string) (Result, error)
}
