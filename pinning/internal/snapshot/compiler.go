package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// ErrNoCompiler is the error for a host that cannot compile native code.
var ErrNoCompiler = errors.New("this machine has no C and C++ compiler")

// CompilerAdvice says how to get what Compiler and the builds of native modules need.
const CompilerAdvice = "install gcc, g++, make and python3 here (apt install build-essential python3-pip)"

var (
	// compilerPrograms must all be on the host.
	compilerPrograms = []string{"gcc", "g++", "make", "as", "ld", "ar"}
	// compilerHelpers are taken if the host has them. Builds ask the last few where a library is.
	compilerHelpers = strings.Fields(`cc c++ cpp ranlib nm objcopy objdump readelf strip install flock
		pkg-config xml2-config xslt-config mysql_config mariadb_config`)
)

// maxLinkableBytes leaves out the few libraries, such as LLVM's, that would outweigh all the others together.
const maxLinkableBytes = 16 << 20

// hostCompiler is the GCC that is installed on the host.
type hostCompiler struct {
	programs  []string
	backEnds  []string // cc1 and its like, which gcc starts
	ownFolder string   // such as /usr/lib/gcc/x86_64-linux-gnu/12
	libFolder string   // where the C library's start files and the system's libraries are
}

// Compiler returns a file system with the host's C and C++ compiler, and the headers and libraries of its
// development packages. It is laid under a runtime for one build step, and is part of no image.
func (c Cache) Compiler(ctx context.Context) (root string, err error) {
	compiler, err := inspectCompiler(ctx)
	if err != nil {
		return "", err
	}
	identity := slices.Concat(
		[]string{loaderCache, "/usr/include", compiler.libFolder}, compiler.programs, compiler.backEnds)
	dir, err := c.folder("compiler", identity, func(_, dir string) error {
		c.Progress("taking a snapshot of the C compiler, once")
		return compiler.copyTo(ctx, filepath.Join(dir, rootFolder))
	})
	if err != nil {
		return "", fmt.Errorf("snapshot the C compiler: %w", err)
	}
	return filepath.Join(dir, rootFolder), nil
}

func inspectCompiler(ctx context.Context) (hostCompiler, error) {
	var compiler hostCompiler
	for _, name := range slices.Concat(compilerPrograms, compilerHelpers) {
		file, found := findProgram(name)
		if found {
			compiler.programs = append(compiler.programs, file)
		} else if slices.Contains(compilerPrograms, name) {
			return hostCompiler{}, fmt.Errorf("%w: %s is missing", ErrNoCompiler, name)
		}
	}
	gcc := compiler.programs[0]
	for _, name := range []string{"cc1", "cc1plus", "collect2"} {
		file, err := askCompiler(ctx, gcc, "-print-prog-name="+name)
		if err != nil {
			return hostCompiler{}, err
		}
		compiler.backEnds = append(compiler.backEnds, file)
	}
	libgcc, err := askCompiler(ctx, gcc, "-print-libgcc-file-name")
	if err != nil {
		return hostCompiler{}, err
	}
	startFile, err := askCompiler(ctx, gcc, "-print-file-name=crti.o")
	if err != nil {
		return hostCompiler{}, err
	}
	compiler.ownFolder = filepath.Dir(libgcc)
	compiler.libFolder = filepath.Dir(startFile)
	return compiler, nil
}

// askCompiler returns the file that one of gcc's -print options names.
func askCompiler(ctx context.Context, gcc, option string) (string, error) {
	out, err := hostOutput(ctx, gcc, option)
	if err != nil {
		return "", err
	}
	file := filepath.Clean(strings.TrimSpace(string(out)))
	if !filepath.IsAbs(file) { // gcc only repeats a name that it cannot find
		return "", fmt.Errorf("%w: gcc has no %s", ErrNoCompiler, file)
	}
	return file, nil
}

func (h hostCompiler) copyTo(ctx context.Context, root string) error {
	w, err := newLayerWriter(root)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, file := range h.programs {
		if err := w.CopyFile("usr/bin/"+filepath.Base(file), file); err != nil {
			return err
		}
	}
	if err := h.copyFolders(w); err != nil {
		return err
	}
	linkable := h.linkableFiles()
	for _, file := range linkable {
		if err := w.CopyFile(libraryInLayer(file, h.libFolder), file); err != nil {
			return err
		}
	}
	return addLibraries(ctx, w, slices.Concat(h.programs, h.backEnds, linkable))
}

// copyFolders copies gcc's own files, the system's headers, and what pkg-config knows.
func (h hostCompiler) copyFolders(w *tree.Writer) error {
	for _, dir := range slices.Compact([]string{h.ownFolder, filepath.Dir(h.backEnds[0])}) {
		if err := copyHostFolder(w, inLayer(dir), dir, "lib*san*", "plugin", "gnat1", "f951"); err != nil {
			return err
		}
	}
	// Some libraries, such as GLib, keep the headers that differ by platform beside themselves.
	platformHeaders, _ := filepath.Glob(filepath.Join(h.libFolder, "*", "include"))
	for _, dir := range append(platformHeaders, filepath.Join(h.libFolder, "pkgconfig"), "/usr/share/pkgconfig") {
		if !isFolder(dir) {
			continue
		}
		if err := copyHostFolder(w, libraryInLayer(dir, h.libFolder), dir); err != nil {
			return err
		}
	}
	// An interpreter's headers must be the runtime's own, which Headers gives.
	return copyHostFolder(w, "usr/include", "/usr/include", "node", "nodejs", "python3*", "llvm-*")
}

// linkableFiles returns what a linker looks for among the system's libraries: start files, each library under the
// name that -l gives and under that by which it is loaded, and the static parts of the C library.
func (h hostCompiler) linkableFiles() []string {
	patterns := []string{"*crt*.o", "lib*_nonshared.a", "libpthread.a", "libdl.a", "librt.a", "libutil.a"}
	links, _ := filepath.Glob(filepath.Join(h.libFolder, "lib*.so"))
	for _, link := range links {
		name := filepath.Base(link)
		patterns = append(patterns, name, name+".[0-9]", name+".[0-9][0-9]")
	}
	var files []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(h.libFolder, pattern))
		for _, file := range matches {
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= maxLinkableBytes {
				files = append(files, file)
			}
		}
	}
	return files
}

// newLayerWriter makes the folder root, open to a sandbox's user whatever the umask, and writes into it.
func newLayerWriter(root string) (*tree.Writer, error) {
	if err := os.MkdirAll(root, 0o755); err != nil {
		return nil, err
	}
	if err := os.Chmod(root, 0o755); err != nil {
		return nil, err
	}
	return tree.NewWriter(root)
}
