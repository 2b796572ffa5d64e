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
	// Name is the end of its path on the host, since the folder may itself run by itself, or be in one that does.
	Name string
	// Aliases holds the paths in it that stand for a file which runs by itself, each with that file.
	Aliases map[string]string
	// Repository is the path in it that its .git points to, if that is a file or a link.
	Repository string
}

// usualName returns a path in the folder with the folder's name, and with .git for whatever serves as that.
func (f Folder) usualName(file string) string {
	if f.Repository != "" && isWithin(file, f.Repository) {
		return gitFolder + file[len(f.Repository):]
	}
	return f.Name + "/" + file
}

// Survey describes a folder of the host, whose path has no link in it, for a sandbox that shows it at a path.
func Survey(onHost, inSandbox string) Folder {
	folder := Folder{Path: inSandbox, Name: nameOf(onHost), Aliases: map[string]string{}}
	if rest, isInside := strings.CutPrefix(repositoryOf(onHost), onHost+"/"); isInside && rest != gitFolder {
		folder.Repository = rest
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

func nameOf(folder string) string {
	if at := strings.LastIndex(folder, "/"+gitFolder+"/"); at >= 0 {
		return folder[at+1:]
	}
	_, headErr := os.Lstat(folder + "/HEAD")
	_, objectsErr := os.Lstat(folder + "/objects")
	if isBareRepository := headErr == nil && objectsErr == nil; isBareRepository {
		return gitFolder
	}
	if parent := filepath.Base(filepath.Dir(folder)); slices.Contains(names, parent) {
		return parent + "/" + filepath.Base(folder)
	}
	return filepath.Base(folder)
}

// repositoryOf returns the folder that a project's .git is, links to, or names as in "gitdir: ./.bare".
func repositoryOf(folder string) string {
	named, isNamed := strings.CutPrefix(strings.TrimSpace(startOf(filepath.Join(folder, gitFolder))), "gitdir: ")
	switch {
	case !isNamed:
		named = filepath.Join(folder, gitFolder)
	case !filepath.IsAbs(named):
		named = filepath.Join(folder, named)
	}
	return targetOf(named)
}

// startOf returns the first megabyte of a file. What this user cannot read, their git does not obey either.
func startOf(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(text)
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
	repository := repositoryOf(folder)
	var paths []string
	for _, setting := range gitSetting.FindAllStringSubmatch(startOf(repository+"/config"), -1) {
		switch named := setting[2]; {
		case filepath.IsAbs(named):
			paths = append(paths, filepath.Clean(named))
		case strings.EqualFold(setting[1], "path"):
			paths = append(paths, filepath.Join(repository, named))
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
