package microvm

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cavaliergopher/cpio"
	"github.com/klauspost/compress/zstd"

	"vet.invalid/vet/dynamic/internal/box"
)

// moduleNeeding returns the smallest ELF file that has a .modinfo section.
func moduleNeeding(depends string) string {
	const headerSize, sectionSize = 64, 64
	const dataOffset = headerSize + 3*sectionSize
	names := "\x00.modinfo\x00"
	info := "license=GPL\x00depends=" + depends + "\x00"
	header := elf.Header64{Version: 1, Shoff: headerSize, Shentsize: sectionSize, Shnum: 3, Shstrndx: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1
	sections := []elf.Section64{
		{},
		{Type: uint32(elf.SHT_STRTAB), Off: dataOffset, Size: uint64(len(names))},
		{Name: 1, Type: uint32(elf.SHT_PROGBITS), Off: dataOffset + uint64(len(names)), Size: uint64(len(info))},
	}
	file, _ := binary.Append(nil, binary.LittleEndian, header)
	file, _ = binary.Append(file, binary.LittleEndian, sections)
	return string(file) + names + info
}

func TestModulesArePackedOnceAndAfterWhatTheyNeed(t *testing.T) {
	root := t.TempDir()
	compressed := zstd.EncodeTo(nil, []byte(moduleNeeding("virtio-ring")))
	err := box.WriteFiles(root+"/usr/lib/modules/6.1", map[string]string{
		"/virtio_mmio.ko.zst": string(compressed),
		"/virtio_ring.ko":     moduleNeeding("virtio"),
		"/virtio.ko":          moduleNeeding(""),
		"/virtio-blk.ko":      moduleNeeding("virtio,built_in"),
		"/overlay.ko":         moduleNeeding(""),
		"/unneeded.ko":        moduleNeeding(""),
	})
	if err != nil {
		t.Fatal(err)
	}
	files, err := findModules(root + "/boot/vmlinuz-6.1")
	if err != nil {
		t.Fatal(err)
	}
	packed, err := packInitramfs([]byte("program"), files)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	contents := cpio.NewReader(bytes.NewReader(packed))
	for header, err := contents.Next(); err == nil; header, err = contents.Next() {
		got = append(got, header.Name)
	}
	want := []string{
		"init", "early-01-virtio", "early-02-virtio_ring", "early-03-virtio_mmio", "early-04-overlay",
		"late-05-virtio_blk",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := findModules(root + "/boot/vmlinuz-6.2"); err == nil {
		t.Error("it took the modules of another kernel")
	}
}

func TestAGivenKernelIsFoundThroughLinks(t *testing.T) {
	boot, _ := filepath.EvalSymlinks(t.TempDir())
	kernel := boot + "/vmlinuz-6.1"
	if err := errors.Join(os.WriteFile(kernel, nil, 0o600), os.Symlink(kernel, boot+"/vmlinuz")); err != nil {
		t.Fatal(err)
	}
	if got, err := findKernel(boot + "/vmlinuz"); got != kernel || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
	if _, err := findKernel(boot + "/absent"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a kernel that is not there gave %v", err)
	}
}
