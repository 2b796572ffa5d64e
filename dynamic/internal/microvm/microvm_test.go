package microvm

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
	"vet.invalid/vet/internal/sandbox"
)

// fakeMonitor starts nothing. It notes the hardware of each snapshot that it is asked for.
type fakeMonitor struct {
	monitor
	booted []hardware
}

func (f *fakeMonitor) snapshot(_ context.Context, h hardware, _ string) error {
	f.booted = append(f.booted, h)
	return nil
}

func TestJobsShareASnapshotThatHasSeenNoneOfThem(t *testing.T) {
	fake := &fakeMonitor{}
	e := newEngine(fake, t.TempDir(), "vmlinuz")
	first := sandbox.Spec{Layers: []string{t.TempDir()}}
	second := sandbox.Spec{Layers: []string{t.TempDir()}}
	larger := sandbox.Spec{Layers: first.Layers, Limits: sandbox.Limits{MemoryBytes: 1, ScratchBytes: 2}}
	var got []string
	for _, spec := range []sandbox.Spec{first, second, larger} {
		h, snapshot, err := e.prepare(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, filepath.Base(snapshot)+" "+filepath.Base(h.disk))
	}
	if want := []string{"snapshot0 disk0", "snapshot0 disk1", "snapshot1 disk0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	blank := func(memory int64) hardware {
		return hardware{kernel: "vmlinuz", initramfs: e.dir + "/initramfs", disk: e.dir + "/blank", memoryBytes: memory}
	}
	if want := []hardware{blank(512 << 20), blank(512<<20 + 3)}; !slices.Equal(fake.booted, want) {
		t.Errorf("it booted %v, want %v", fake.booted, want)
	}
}

func TestTheGuestFindsEachFolderWhereTheDiskHasIt(t *testing.T) {
	spec := sandbox.Spec{Layers: []string{t.TempDir()}, Mounts: []sandbox.Mount{{Host: t.TempDir(), Path: "/data"}}}
	inside := onDisk(spec)
	var packed bytes.Buffer
	if err := writeFolders(&packed, spec); err != nil {
		t.Fatal(err)
	}
	contents := tar.NewReader(&packed)
	for _, want := range []struct {
		folder string
		owner  int
	}{
		{inside.Layers[0], 0},
		{inside.Mounts[0].Host, box.SpareID},
	} {
		header, err := contents.Next()
		if err != nil || guest.Disk+"/"+header.Name != want.folder || header.Uid != want.owner {
			t.Errorf("for %s the disk has %+v: %v", want.folder, header, err)
		}
	}
}

func TestAMachineHasNoNetworkAndAReadOnlyDisk(t *testing.T) {
	q := &qemu{accelerator: kvm}
	got := strings.Join(q.arguments(hardware{disk: "/a,readonly=off", memoryBytes: 1 << 30}), " ")
	for _, want := range []string{
		" -nic none ",
		" -nodefaults ",
		" -sandbox on,",
		" -m 1024M ",
		" -drive id=disk,if=none,format=raw,readonly=on,file=/a,,readonly=off ",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestAwaitMigration(t *testing.T) {
	const before = `{"QMP": {}} {"return": {}} {"event": "MIGRATION", "data": {"status": "active"}} `
	for last, want := range map[string]string{
		`{"data": {"status": "completed"}}`: "<nil>",
		`{"data": {"status": "failed"}}`:    "QEMU could not save the machine: ",
		`{"error": {"desc": "no space"}}`:   "QEMU could not save the machine: no space",
		``:                                  "EOF",
	} {
		if got := fmt.Sprint(awaitMigration(strings.NewReader(before + last))); got != want {
			t.Errorf("%s: got %q, want %q", last, got, want)
		}
	}
}
