package build

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/tree"
)

// buildLeftover matches what node-gyp and make leave behind that nothing loads: their own files, object code, and
// copies of sources and of the module. Some of them name the machine, or the time.
var buildLeftover = regexp.MustCompile(`(^|/)build/(Makefile|config\.gypi|node_gyp_bins/.*)$|` +
	`(^|/)build/(Release|Debug)/(\.deps/.*|obj/.*|obj\.target/.*\.(node|stamp)|.*\.a)$|` +
	`\.(o|target\.mk|Makefile)$`)

// packageRecords are the files from which the SBOM is made, and in which the scanner finds install scripts.
var packageRecords = []string{"package.json", "package-lock.json", ".package-lock.json", "npm-shrinkwrap.json"}

// SettleOutput readies App for an image once scripts have run in it. original is the host folder that it was copied
// from. It removes what only the build needed, and undoes any change to the records of what is installed.
// It returns the files and links that scripts made or changed.
func (a App) SettleOutput(original string) (made []string, err error) {
	before, err := describeFiles(original)
	if err != nil {
		return nil, err
	}
	after, err := describeFiles(a.Name())
	if err != nil {
		return nil, err
	}
	for name, description := range after {
		switch {
		case description == before[name]:
		case before[name] == "" && buildLeftover.MatchString(name):
			if err := a.removeWithEmptyFolders(name); err != nil {
				return nil, err
			}
		case before[name] == "" || !isPackageRecord(name):
			made = append(made, name)
		}
	}
	if err := a.restoreRecords(original, before, after); err != nil {
		return nil, err
	}
	slices.Sort(made)
	return made, tree.CheckLinks(a.Name())
}

func isPackageRecord(name string) bool { return slices.Contains(packageRecords, path.Base(name)) }

// restoreRecords copies back from original each record that is gone or is not as it was.
func (a App) restoreRecords(original string, before, after map[string]string) error {
	w, err := tree.NewWriter(a.Name())
	if err != nil {
		return err
	}
	defer w.Close()
	for name, description := range before {
		if !isPackageRecord(name) || after[name] == description || strings.HasPrefix(description, linkPrefix) {
			continue
		}
		if err := w.CopyFile(name, filepath.Join(original, name)); err != nil {
			return err
		}
	}
	return nil
}

// removeWithEmptyFolders removes a file, and then each folder above it that this leaves empty.
func (a App) removeWithEmptyFolders(name string) error {
	if err := a.Remove(name); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if isEmpty := a.Remove(dir) == nil; !isEmpty {
			break
		}
	}
	return nil
}

// linkPrefix starts the description of a link.
const linkPrefix = "link to "

// describeFiles maps each file and link under dir to a text that changes whenever an image of it would.
func describeFiles(dir string) (map[string]string, error) {
	descriptions := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		descriptions[name], err = describeFile(dir, name)
		return err
	})
	return descriptions, err
}

func describeFile(dir, name string) (string, error) {
	file := filepath.Join(dir, name)
	info, err := os.Lstat(file)
	if err != nil {
		return "", err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(file)
		return linkPrefix + target, err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a device, socket or pipe, which an image cannot hold", name)
	}
	hash, err := tree.HashFile(file)
	isExecutable := info.Mode()&0o100 != 0
	return fmt.Sprint(hash, " ", isExecutable), err
}
