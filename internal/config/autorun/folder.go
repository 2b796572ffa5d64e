package autorun

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Folder is a folder of the user's that a server can write to.
type Folder struct {
	Path string // in the sandbox
	// Name is its own name on the host, or its path from .git on, since the folder may itself run by itself.
	Name string
	// Aliases holds the paths in it that stand for a file which runs by itself, each with that file.
	Aliases map[string]string
}

// Survey describes a folder of the host, whose path has no link in it, for a sandbox that shows it at a path.
func Survey(onHost, inSandbox string) Folder {
	folder := Folder{Path: inSandbox, Name: filepath.Base(onHost), Aliases: map[string]string{}}
	if at := strings.LastIndex(onHost, "/"+gitFolder+"/"); at >= 0 {
		folder.Name = onHost[at+1:]
	}
	addAlias := func(target, file string) {
		if rest, isInside := strings.CutPrefix(target, onHost+"/"); isInside && rest != file {
			folder.Aliases[strings.ToLower(rest)] = file
		}
	}
	for _, file := range mayBeLinks(onHost) {
		addAlias(targetOf(filepath.Join(onHost, file)), file)
	}
	for _, named := range namedInGitConfig(onHost) {
		addAlias(targetOf(named), gitFolder+"/config")
	}
	return folder
}

// mayBeLinks returns the files that run by themselves at the top of a folder, and those one level inside them.
func mayBeLinks(folder string) []string {
	var files []string
	for _, name := range slices.Concat(names, []string{gitFolder + "/hooks", gitFolder + "/config"}) {
		files = append(files, name)
		inside, _ := os.ReadDir(filepath.Join(folder, name)) // most are not there, or are no folder
		for _, entry := range inside {
			files = append(files, name+"/"+entry.Name())
		}
	}
	return files
}

// targetOf returns where a path leads, even if it is a link to what is not there yet.
func targetOf(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	target, err := os.Readlink(file)
	if err != nil {
		return file
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(file), target)
}

// gitSetting matches the settings that name hooks, or more settings, as in: hooksPath = "scripts/hooks".
var gitSetting = regexp.MustCompile(`(?im)^\s*(hooksPath|path)\s*=\s*"?([^"\r\n]*[^"\s])`)

// namedInGitConfig returns the folders of hooks and the included files that a project's .git/config names.
func namedInGitConfig(folder string) []string {
	const maxConfigBytes = 1 << 20
	file, err := os.OpenFile(filepath.Join(folder, gitFolder, "config"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // what this user cannot read, their git does not obey
	}
	defer file.Close()
	config, _ := io.ReadAll(io.LimitReader(file, maxConfigBytes))
	var paths []string
	for _, setting := range gitSetting.FindAllStringSubmatch(string(config), -1) {
		switch named := setting[2]; {
		case filepath.IsAbs(named):
			paths = append(paths, filepath.Clean(named))
		case strings.EqualFold(setting[1], "path"):
			paths = append(paths, filepath.Join(folder, gitFolder, named))
		default:
			paths = append(paths, filepath.Join(folder, named))
		}
	}
	return paths
}

// aliasesOf returns what a path in the folder stands for. The folders above an alias count too, unless one is only
// being made, since another could be moved into its place.
func (f Folder) aliasesOf(path string, change Change) []hit {
	path = strings.ToLower(path)
	var hits []hit
	for alias, file := range f.Aliases {
		if isWithin(path, alias) || change != MakeFolder && isWithin(alias, path) {
			hits = append(hits, hit{file: file, whole: strings.ToLower(file)})
		}
	}
	return hits
}
