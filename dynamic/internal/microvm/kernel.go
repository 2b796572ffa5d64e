package microvm

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const kernelAdvice = "\n  next: apt install linux-image-cloud-amd64, " +
	"or unpack that package and set VET_KERNEL to its boot/vmlinuz-VERSION"

// findKernel returns the absolute path of the given kernel, or else of the best one in /boot that can be read.
func findKernel(given string) (string, error) {
	candidates := []string{given}
	if given == "" {
		candidates = installedKernels()
	}
	lastErr := errors.New("there is none in /boot")
	for _, candidate := range candidates {
		kernel, err := resolveReadable(candidate)
		if err == nil {
			return filepath.Abs(kernel)
		}
		lastErr = err
	}
	return "", fmt.Errorf("the microVM has no kernel: %w%s", lastErr, kernelAdvice)
}

// installedKernels lists those that were built for virtual machines, and then all. Each part starts with the last by
// name, which is taken to be the newest.
func installedKernels() []string {
	all, _ := filepath.Glob("/boot/vmlinuz-*")
	cloud, _ := filepath.Glob("/boot/vmlinuz-*cloud*")
	kernels := slices.Concat(all, cloud)
	slices.Reverse(kernels)
	return kernels
}

// resolveReadable follows the links to a file that this user can read.
func resolveReadable(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	_ = file.Close()
	return filepath.EvalSymlinks(path)
}

// findModules returns the file of each of a kernel's modules, by name.
// Those of ROOT/boot/vmlinuz-VERSION lie in ROOT/lib/modules/VERSION, or in ROOT/usr/lib.
func findModules(kernel string) (map[string]string, error) {
	root := filepath.Dir(filepath.Dir(kernel))
	version := strings.TrimPrefix(filepath.Base(kernel), "vmlinuz-")
	files := map[string]string{}
	collect := func(file string, _ fs.DirEntry, err error) error {
		if name, _, isModule := strings.Cut(filepath.Base(file), ".ko"); isModule {
			files[moduleName(name)] = file
		}
		return err
	}
	for _, lib := range []string{"lib", "usr/lib"} {
		if filepath.WalkDir(filepath.Join(root, lib, "modules", version), collect) == nil {
			return files, nil
		}
	}
	expected := filepath.Join(root, "lib/modules", version)
	return nil, fmt.Errorf("the modules of %s are not in %s%s", kernel, expected, kernelAdvice)
}

// moduleName spells a name as the kernel does, to which a dash and an underscore are the same.
func moduleName(name string) string { return strings.ReplaceAll(name, "-", "_") }

// readModule returns a module's content, decompressed.
func readModule(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	switch filepath.Ext(file) {
	case ".xz":
		reader, err := xz.NewReader(bytes.NewReader(content), 0)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	case ".zst":
		return zstd.DecodeTo(nil, content)
	default:
		return content, nil
	}
}

// dependencies returns the names in a module's field "depends=virtio,virtio_ring".
func dependencies(module []byte) []string {
	file, err := elf.NewFile(bytes.NewReader(module))
	if err != nil || file.Section(".modinfo") == nil {
		return nil // the guest will say what is wrong with it
	}
	info, _ := file.Section(".modinfo").Data()
	for field := range strings.SplitSeq(string(info), "\x00") {
		if names, found := strings.CutPrefix(field, "depends="); found {
			return strings.Split(names, ",")
		}
	}
	return nil
}
