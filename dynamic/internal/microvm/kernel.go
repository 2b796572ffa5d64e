package microvm

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cavaliergopher/cpio"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
)

const kernelAdvice = "\n  next: apt install linux-image-cloud-amd64, or unpack that package and set VET_KERNEL to its boot/vmlinuz-VERSION"

// findKernel prefers the newest that was built for virtual machines.
func findKernel(given string) (string, error) {
	candidates := []string{given}
	if given == "" {
		all, _ := filepath.Glob("/boot/vmlinuz-*")
		cloud, _ := filepath.Glob("/boot/vmlinuz-*cloud*")
		candidates = slices.Concat(all, cloud)
	}
	err := errors.New("there is none in /boot")
	for _, candidate := range slices.Backward(candidates) {
		var file *os.File
		if file, err = os.Open(candidate); err == nil {
			_ = file.Close()
			if candidate, err = filepath.EvalSymlinks(candidate); err == nil {
				return filepath.Abs(candidate)
			}
		}
	}
	return "", fmt.Errorf("the microVM has no kernel: %w%s", err, kernelAdvice)
}

// modules are those of one kernel, which lie at ../lib/modules/VERSION from its folder.
type modules struct {
	files  map[string]string // by name
	packed map[string]bool
}

func findModules(kernel string) (modules, error) {
	m, root, version := modules{map[string]string{}, map[string]bool{}}, filepath.Dir(filepath.Dir(kernel)), strings.TrimPrefix(filepath.Base(kernel), "vmlinuz-")
	for _, lib := range []string{"lib", "usr/lib"} {
		err := filepath.WalkDir(filepath.Join(root, lib, "modules", version), func(file string, _ fs.DirEntry, err error) error {
			if name, _, isModule := strings.Cut(filepath.Base(file), ".ko"); isModule {
				m.files[strings.ReplaceAll(name, "-", "_")] = file
			}
			return err
		})
		if err == nil {
			return m, nil
		}
	}
	return m, fmt.Errorf("the modules of %s are not in %s%s", kernel, filepath.Join(root, "lib/modules", version), kernelAdvice)
}

// pack adds a module after those that it depends on. One that has no file is taken to be built in.
func (m modules) pack(out *cpio.Writer, stage, name string) error {
	name = strings.ReplaceAll(name, "-", "_")
	if m.files[name] == "" || m.packed[name] {
		return nil
	}
	content, err := readModule(m.files[name])
	if err != nil {
		return fmt.Errorf("%s: %w", m.files[name], err)
	}
	for _, needed := range dependencies(content) {
		if err := m.pack(out, stage, needed); err != nil {
			return err
		}
	}
	m.packed[name] = true
	return addFile(out, fmt.Sprintf("%s-%02d-%s", stage, len(m.packed), name), content)
}

func readModule(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	switch extension := filepath.Ext(file); {
	case err == nil && extension == ".xz":
		reader, err := xz.NewReader(bytes.NewReader(content), 0)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	case err == nil && extension == ".zst":
		return zstd.DecodeTo(nil, content)
	}
	return content, err
}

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

func addFile(out *cpio.Writer, name string, content []byte) error {
	err := out.WriteHeader(&cpio.Header{Name: name, Mode: cpio.TypeReg | 0o755, Size: int64(len(content))})
	if err == nil {
		_, err = out.Write(content)
	}
	return err
}

func writeInitramfs(file, kernel string) error {
	program, programErr := box.InitProgram()
	m, err := findModules(kernel)
	if err = cmp.Or(programErr, err); err != nil {
		return err
	}
	content, err := os.ReadFile(program)
	var packed bytes.Buffer
	out := cpio.NewWriter(&packed)
	return errors.Join(err, addFile(out, "init", content),
		m.pack(out, guest.EarlyModules, "virtio_mmio"), m.pack(out, guest.EarlyModules, "virtio_console"), m.pack(out, guest.EarlyModules, "overlay"),
		m.pack(out, guest.EarlyModules, "ext4"), m.pack(out, guest.LateModules, "virtio_blk"), out.Close(), os.WriteFile(file, packed.Bytes(), 0o600))
}
