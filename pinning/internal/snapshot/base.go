package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// commonPrograms are what servers, and the commands that attackers inject, expect of a machine.
var commonPrograms = strings.Fields(`sh bash env printenv echo printf test [ true false sleep timeout nohup setsid
	cat head tail wc sort uniq cut tr tee rev sed grep awk diff find xargs which expr seq
	ls cp mv rm ln mkdir rmdir chmod touch stat du df pwd basename dirname readlink realpath mktemp dd
	id whoami hostname uname date nproc ps kill getent getconf ldd base64 od md5sum sha256sum
	tar gzip gunzip git curl wget`)

// programFolders are only those that the system's packages own: a manifest may name a program,
// and must not thereby reach a user's private scripts.
var programFolders = []string{"/usr/bin", "/bin", "/usr/local/bin"}

// findPrograms returns the paths of the common programs that the host has, and of the extra ones, in the order of
// their names. The shell and the extra ones must be there.
func findPrograms(extra []string) ([]string, error) {
	names := slices.Concat(commonPrograms, extra)
	slices.Sort(names)
	var files []string
	for _, name := range slices.Compact(names) {
		file, found := findProgram(name)
		if found {
			files = append(files, file)
		} else if name == "sh" || slices.Contains(extra, name) {
			return nil, missingProgramError(name)
		}
	}
	return files, nil
}

func missingProgramError(name string) error {
	return fmt.Errorf("the program %q is not in %s\n  next: install it on this machine, or write conda:%s in its place",
		name, strings.Join(programFolders, ", "), name)
}

// findProgram finds a program that every user of the host may read and run.
func findProgram(name string) (file string, found bool) {
	const othersReadAndRun = 0o005
	for _, dir := range programFolders {
		file := filepath.Join(dir, name)
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() && info.Mode()&othersReadAndRun == othersReadAndRun {
			return file, true
		}
	}
	return "", false
}

// addBase writes what every runtime has, and returns the host's files whose libraries are needed.
func addBase(w *tree.Writer, programs []string) (binaries []string, err error) {
	if err := addSkeleton(w); err != nil {
		return nil, err
	}
	for _, file := range programs {
		if err := w.CopyFile("usr/bin/"+filepath.Base(file), file); err != nil {
			return nil, err
		}
	}
	// git fetches through helpers, which it looks for at a path fixed when it was built.
	gitHelpers, _ := filepath.Glob("/usr/lib*/git-core/git-remote-http*")
	for _, file := range gitHelpers {
		if err := w.CopyFile(inLayer(file), file); err != nil {
			return nil, err
		}
	}
	if err := addTimeZonesAndLocale(w); err != nil {
		return nil, err
	}
	return slices.Concat(programs, gitHelpers), nil
}

// addSkeleton writes the folders of a Linux system in which /bin and its like are links into /usr.
func addSkeleton(w *tree.Writer) error {
	for _, dir := range []string{"bin", "lib", "lib64", "sbin"} {
		if err := w.Folder("usr/" + dir); err != nil {
			return err
		}
		if err := w.Link(dir, "usr/"+dir); err != nil {
			return err
		}
	}
	for _, dir := range []string{"root", "opt", "run", "usr/local/bin"} {
		if err := w.Folder(dir); err != nil {
			return err
		}
	}
	return w.Text("etc/os-release", "NAME=Linux\nID=linux\nPRETTY_NAME=Linux\n")
}

func addTimeZonesAndLocale(w *tree.Writer) error {
	for _, dir := range []string{"/usr/share/zoneinfo", "/usr/lib/locale/C.utf8"} {
		if !isFolder(dir) {
			continue
		}
		if err := copyHostFolder(w, inLayer(dir), dir, "right", "posix", "localtime"); err != nil {
			return err
		}
	}
	return nil
}
