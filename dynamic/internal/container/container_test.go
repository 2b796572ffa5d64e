package container

import (
	"os"
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

func TestBindsComeOutermostFirstAndReplaceScratchFolders(t *testing.T) {
	p := &Plan{Dir: t.TempDir(), spec: sandbox.Spec{Mounts: []sandbox.Mount{
		{Host: t.TempDir(), Path: "/data/a/b"},
		{Host: t.TempDir(), Path: "/tmp"},
	}}}
	if err := p.layOut(); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range p.Binds {
		got = append(got, m.Path)
	}
	want := []string{
		"/tmp", "/etc/group", "/etc/hostname", "/etc/hosts", "/etc/nsswitch.conf", "/etc/passwd", "/etc/resolv.conf",
		"/data/a/b",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the binds are %q, want %q", got, want)
	}
	if want := []string{"/var/tmp", "/dev/shm", sandbox.Home}; !slices.Equal(p.Scratch, want) {
		t.Errorf("the scratch folders are %q, want %q", p.Scratch, want)
	}
}

func TestAThrowawayFolderIsCopiedAndNotChargedToTheJob(t *testing.T) {
	original := t.TempDir()
	if err := os.WriteFile(original+"/file", []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	mounts := []sandbox.Mount{{Host: original, Path: "/data", Access: sandbox.Throwaway}}
	p := &Plan{Dir: t.TempDir(), spec: sandbox.Spec{Mounts: mounts}}
	if err := p.layOut(); err != nil {
		t.Fatal(err)
	}
	if want := (sandbox.Mount{Host: p.Dir + "/copy0", Path: "/data", Access: sandbox.Writable}); p.Binds[0] != want {
		t.Errorf("the bind is %v, want %v", p.Binds[0], want)
	}
	if content, _ := os.ReadFile(p.Dir + "/copy0/file"); string(content) != "kept" {
		t.Errorf("the copy holds %q", content)
	}
	machine := p.Machine()
	if charged := box.DiskBytes(machine.Disk) - machine.Prefilled; charged != 0 {
		t.Errorf("the job is charged %d bytes before it has started", charged)
	}
}

func TestNothingIsMountedOnALinkInAnEarlierMount(t *testing.T) {
	outer := []sandbox.Mount{{Host: t.TempDir(), Path: "/data"}}
	if err := os.Symlink("elsewhere", outer[0].Host+"/link"); err != nil {
		t.Fatal(err)
	}
	for path, refused := range map[string]bool{
		"/data/link":       true,
		"/data/link/below": true,
		"/data/folder":     false,
		"/database/link":   false,
	} {
		if err := refuseLinks(sandbox.Mount{Path: path}, outer); (err != nil) != refused {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
