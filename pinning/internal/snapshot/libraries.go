package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// lddLine matches "libc.so.6 => /lib/libc.so.6 (0x…)" and the loader's "/lib64/ld.so (0x…)".
var lddLine = regexp.MustCompile(`(?m)^\s+(?:(\S+) => )?(/.+?) \(0x`)

// assumedLibraries are those that prebuilt packages assume, though no program of the host may need them.
var assumedLibraries = []string{
	"libstdc++.so.6", "libgcc_s.so.1", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0",
	"libutil.so.1", "libresolv.so.2", "libz.so.1", "libatomic.so.1", "libnss_dns.so.2", "libnss_files.so.2",
}

// addLibraries copies the shared libraries that the host's binaries need.
func addLibraries(ctx context.Context, w *tree.Writer, binaries []string) error {
	// ldd fails on scripts and static programs, and still lists the rest.
	listing, _ := hostOutput(ctx, "ldd", binaries...)
	libraries, libcFolder := parseLdd(string(listing))
	if libcFolder == "" {
		return errors.Join(ctx.Err(), errors.New("ldd did not name the host's C library"))
	}
	for _, name := range assumedLibraries {
		if file := filepath.Join(libcFolder, name); libraries[name] == "" && isFile(file) {
			libraries[name] = file
		}
	}
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		if libraries[path.Join(libcFolder, name)] != "" {
			continue // a program's own build of it has that place
		}
		if err := w.CopyFile(libraryInLayer(name, libcFolder), libraries[name]); err != nil {
			return err
		}
	}
	return nil
}

// parseLdd maps each name by which a library is loaded to the first file that ldd gives for it.
// It also returns the folder of the C library.
func parseLdd(listing string) (libraries map[string]string, libcFolder string) {
	libraries = map[string]string{}
	for _, match := range lddLine.FindAllStringSubmatch(listing, -1) {
		file := match[2]
		name := cmp.Or(match[1], file)
		if isProgramsOwn(file) {
			name = path.Join("/usr/lib", path.Base(name))
		}
		if libraries[name] != "" {
			continue
		}
		libraries[name] = file
		if strings.HasPrefix(name, "libc.") {
			libcFolder = filepath.Dir(file)
		}
	}
	return libraries, libcFolder
}

// isProgramsOwn reports whether a library is one that a program brings along and finds from its own place, as in
// /opt/conda/bin/../lib/libssl.so.3. From /usr/bin that leads to /usr/lib, where the system's build, which may be
// too old for the program, does not replace it.
func isProgramsOwn(library string) bool {
	return strings.Contains(library, "/../") && !strings.HasPrefix(library, "/usr/lib")
}

// libraryInLayer returns where a library goes: beside libc, where the loader looks without being told, unless it
// is loaded by its path. Either way that is under /usr, to which /lib and /lib64 are links.
func libraryInLayer(name, libcFolder string) string {
	if !path.IsAbs(name) {
		name = path.Join(libcFolder, name)
	}
	return "usr" + strings.TrimPrefix(name, "/usr")
}
