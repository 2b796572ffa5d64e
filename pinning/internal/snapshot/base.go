package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// commonPrograms are what servers, and the commands that attackers inject, expect of a machine.
var commonPrograms = strings.Fields(`sh bash env printenv echo printf test [ true false sleep timeout nohup setsid
	cat head tail wc sort uniq cut tr tee rev sed grep awk diff find xargs which expr seq
	ls cp mv rm ln mkdir rmdir chmod touch stat du df pwd basename dirname readlink realpath mktemp dd
	id whoami hostname uname date nproc ps kill getent getconf ldd base64 od md5sum sha256sum tar gzip gunzip git curl wget`)

// Only folders that the system's packages own: a manifest may name a program,
// and must not thereby reach a user's private scripts.
var programFolders = []string{"/usr/bin", "/bin", "/usr/local/bin"}

func findProgram(name string) (string, bool) {
	for _, dir := range programFolders {
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o005 == 0o005 {
			return file, true
		}
	}
	return "", false
}

func findPrograms(extra []string) ([]string, error) {
	var found []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(commonPrograms, extra)))) {
		if file, ok := findProgram(name); ok {
			found = append(found, file)
		} else if slices.Contains(extra, name) || name == "sh" {
			return nil, fmt.Errorf("the program %q is not in %s\n  next: install it on this machine", name, strings.Join(programFolders, ", "))
		}
	}
	return found, nil
}

// addBase writes the skeleton and the programs, and returns the host files whose libraries are needed.
func addBase(w *tree.Writer, programs []string) ([]string, error) {
	errs := []error{w.Text("etc/os-release", "NAME=Linux\nID=linux\nPRETTY_NAME=Linux\n")}
	for _, dir := range []string{"bin", "lib", "lib64", "sbin"} {
		errs = append(errs, w.Folder("usr/"+dir), w.Link(dir, "usr/"+dir))
	}
	for _, dir := range []string{"root", "opt", "run", "usr/local/bin"} {
		errs = append(errs, w.Folder(dir))
	}
	binaries := slices.Clone(programs)
	for _, file := range programs {
		errs = append(errs, w.CopyFile("usr/bin/"+filepath.Base(file), file))
	}
	// git fetches through helpers, which it looks for at a path fixed when it was built.
	helpers, _ := filepath.Glob("/usr/lib*/git-core/git-remote-http*")
	for _, file := range helpers {
		binaries, errs = append(binaries, file), append(errs, w.CopyFile(file[1:], file))
	}
	for _, dir := range []string{"/usr/share/zoneinfo", "/usr/lib/locale/C.utf8"} {
		if _, err := os.Stat(dir); err == nil {
			errs = append(errs, copyTree(w, dir[1:], dir, "right", "posix", "localtime"))
		}
	}
	return binaries, errors.Join(errs...)
}

// copyTree copies a host folder without the files and folders whose names match a pattern.
func copyTree(w *tree.Writer, prefix, from string, without ...string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	var followErr error
	err = tree.Copy(w, prefix, from, func(name string, entry fs.DirEntry) bool {
		if slices.ContainsFunc(without, func(pattern string) bool { ok, _ := path.Match(pattern, entry.Name()); return ok }) {
			return true
		}
		if entry.Type() != fs.ModeSymlink {
			return false
		}
		// Distributions link out to shared copies, which the snapshot must hold itself.
		switch target, err := filepath.EvalSymlinks(filepath.Join(from, name)); {
		case err != nil:
		case strings.HasPrefix(target, from+"/"):
			relative, _ := filepath.Rel(filepath.Dir(filepath.Join(from, name)), target)
			followErr = errors.Join(followErr, w.Link(path.Join(prefix, name), relative))
		case isFolder(target):
			followErr = errors.Join(followErr, copyTree(w, path.Join(prefix, name), target, without...))
		default:
			followErr = errors.Join(followErr, w.CopyFile(path.Join(prefix, name), target))
		}
		return true
	})
	return errors.Join(err, followErr)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// lddLine matches "libc.so.6 => /lib/libc.so.6 (0x…)" and the loader's "/lib64/ld.so (0x…)".
var lddLine = regexp.MustCompile(`(?m)^\s+(?:(\S+) => )?(/.+?) \(0x`)

// companions are libraries that prebuilt packages assume, though no host program may need them.
var companions = []string{
	"libstdc++.so.6", "libgcc_s.so.1", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0",
	"libutil.so.1", "libresolv.so.2", "libz.so.1", "libatomic.so.1", "libnss_dns.so.2", "libnss_files.so.2",
}

// addLibraries puts every library beside libc, where the loader looks without being told.
func addLibraries(ctx context.Context, w *tree.Writer, binaries []string) error {
	// ldd fails on scripts and static programs, and still lists the rest.
	listing, _ := ask(ctx, "ldd", binaries...)
	libraries, libcFolder := map[string]string{}, ""
	var errs []error
	for _, match := range lddLine.FindAllStringSubmatch(string(listing), -1) {
		name, file := cmp.Or(match[1], match[2]), match[2]
		if libraries[name] != "" {
			continue
		}
		libraries[name] = file
		if strings.HasPrefix(name, "libc.") {
			libcFolder = filepath.Dir(file)
		}
	}
	if libcFolder == "" {
		return errors.Join(ctx.Err(), errors.New("ldd did not name the host's C library"))
	}
	for _, name := range companions {
		if file := filepath.Join(libcFolder, name); libraries[name] == "" && fileExists(file) {
			libraries[name] = file
		}
	}
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		target := name
		if !path.IsAbs(name) {
			target = path.Join(libcFolder, name)
		}
		errs = append(errs, w.CopyFile("usr"+strings.TrimPrefix(target, "/usr"), libraries[name]))
	}
	return errors.Join(errs...)
}

func fileExists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
