package microvm

import (
	"bytes"
	"fmt"
	"os"

	"github.com/cavaliergopher/cpio"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
)

// neededModules are those that the guest loads, each with the stage in which it does.
var neededModules = []struct{ stage, name string }{
	{guest.EarlyModules, "virtio_mmio"},
	{guest.EarlyModules, "virtio_console"},
	{guest.EarlyModules, "overlay"},
	{guest.EarlyModules, "ext4"},
	{guest.LateModules, "virtio_blk"},
}

// writeInitramfs writes the guest's first file system, which holds vet-init and a kernel's modules.
func writeInitramfs(file, kernel string) error {
	program, err := box.InitProgram()
	if err != nil {
		return err
	}
	moduleFiles, err := findModules(kernel)
	if err != nil {
		return err
	}
	initContent, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	packed, err := packInitramfs(initContent, moduleFiles)
	if err != nil {
		return err
	}
	return os.WriteFile(file, packed, 0o600)
}

// packInitramfs returns a cpio archive of the first program and the needed modules.
func packInitramfs(initContent []byte, moduleFiles map[string]string) ([]byte, error) {
	var packed bytes.Buffer
	w := initramfsWriter{out: cpio.NewWriter(&packed), moduleFiles: moduleFiles, added: map[string]bool{}}
	if err := w.addFile("init", initContent); err != nil {
		return nil, err
	}
	for _, module := range neededModules {
		if err := w.addModule(module.stage, module.name); err != nil {
			return nil, err
		}
	}
	if err := w.out.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

type initramfsWriter struct {
	out         *cpio.Writer
	moduleFiles map[string]string // by name
	added       map[string]bool   // the names of the modules so far
}

// addModule adds a module after those that it depends on, under a name such as "early-03-overlay", so that the guest
// can load them in the order of their names. A module that has no file is taken to be built in.
func (w initramfsWriter) addModule(stage, name string) error {
	name = moduleName(name)
	file := w.moduleFiles[name]
	if file == "" || w.added[name] {
		return nil
	}
	content, err := readModule(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, needed := range dependencies(content) {
		if err := w.addModule(stage, needed); err != nil {
			return err
		}
	}
	w.added[name] = true
	return w.addFile(fmt.Sprintf("%s-%02d-%s", stage, len(w.added), name), content)
}

func (w initramfsWriter) addFile(name string, content []byte) error {
	header := &cpio.Header{Name: name, Mode: cpio.TypeReg | 0o755, Size: int64(len(content))}
	if err := w.out.WriteHeader(header); err != nil {
		return err
	}
	_, err := w.out.Write(content)
	return err
}
