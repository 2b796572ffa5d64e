package snapshot

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// libraryName matches the name by which a shared library is loaded, such as libsecret-1.so.0. It admits no path.
var libraryName = regexp.MustCompile(`^lib[\w.+-]+\.so[\d.]*$`)

// SystemLibraries says what became of the shared libraries that a server's native code needs.
type SystemLibraries struct {
	Copied []string // with those that they need in turn
	Absent []string // the host does not have them either
}

// CopySystemLibraries makes a file system in root, of some of the host's shared libraries and of all that those need
// and the runtime lacks. The names come from a submission, so only the folder of the host's C library is looked in.
func CopySystemLibraries(ctx context.Context, names []string, runtime Runtime, root string) (SystemLibraries, error) {
	shell, _ := findProgram("sh")
	listing, _ := hostOutput(ctx, "ldd", shell)
	_, libcFolder := parseLdd(string(listing))
	if libcFolder == "" {
		return SystemLibraries{}, errors.Join(ctx.Err(), errors.New("ldd did not name the host's C library"))
	}
	var result SystemLibraries
	wanted := map[string]string{}
	for _, name := range names {
		if file := filepath.Join(libcFolder, name); libraryName.MatchString(name) && isPublicFile(file) {
			wanted[name] = file
		} else {
			result.Absent = append(result.Absent, name)
		}
	}
	if len(wanted) == 0 {
		return result, nil
	}
	listing, _ = hostOutput(ctx, "ldd", slices.Sorted(maps.Values(wanted))...)
	needed, _ := parseLdd(string(listing))
	maps.Copy(needed, wanted)

	w, err := newLayerWriter(root)
	if err != nil {
		return SystemLibraries{}, err
	}
	defer w.Close()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		target := libraryInLayer(name, libcFolder)
		if _, err := os.Lstat(filepath.Join(runtime.Root, target)); err == nil || filepath.IsAbs(name) {
			continue
		}
		if err := w.CopyFile(target, needed[name]); err != nil {
			return SystemLibraries{}, err
		}
		result.Copied = append(result.Copied, name)
	}
	return result, nil
}

// isPublicFile reports whether a path leads to a regular file that every user of the host may read.
func isPublicFile(path string) bool {
	const othersRead = 0o004
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&othersRead != 0
}
