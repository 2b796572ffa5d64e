package native

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/internal/sandbox"
)

func TestResourceLimitsLieAboveTheJobs(t *testing.T) {
	job := sandbox.Spec{Limits: sandbox.Limits{MemoryBytes: 1 << 30, Processes: 100, ScratchBytes: 1000}}
	want := []resourceLimit{
		{unix.RLIMIT_DATA, 6 << 30}, {unix.RLIMIT_FSIZE, 1001}, {unix.RLIMIT_NOFILE, 8192}, {unix.RLIMIT_CORE, 0},
	}
	if got := resourceLimits(config{Job: job, InPlace: true}); !slices.Equal(got, want) {
		t.Errorf("in a container: got %v, want %v", got, want)
	}
	want = append(want, resourceLimit{unix.RLIMIT_NPROC, 132})
	if got := resourceLimits(config{Job: job}); !slices.Equal(got, want) {
		t.Errorf("in namespaces of its own: got %v, want %v", got, want)
	}
}

func TestInterpreterOf(t *testing.T) {
	file := filepath.Join(t.TempDir(), "program")
	for content, want := range map[string]string{
		"#!/bin/sh\necho":        "/bin/sh",
		"#! /usr/bin/env node\n": "/usr/bin/env",
		"\n#!/bin/sh\n":          "",
		"\x7fELF":                "",
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := interpreterOf(file); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestNothingIsMountedOnOrBeneathALink(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink(t.TempDir(), root+"/link"); err != nil {
		t.Fatal(err)
	}
	for path, refused := range map[string]bool{"/link": true, "/link/a/b": true, "/linked/a": false} {
		if err := refuseLinks(root, path); (err != nil) != refused {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestScratchSpaceHasABoundOnInodes(t *testing.T) {
	for size, want := range map[int64]string{
		1 << 20: "size=1048576,nr_inodes=4096,mode=755",
		1 << 30: "size=1073741824,nr_inodes=262144,mode=755",
	} {
		if got := scratchOptions(size); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
