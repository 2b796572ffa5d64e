package build

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
)

// App is the host folder that becomes the image's /app. No link in it can lead a read or a write out of it.
type App struct{ *os.Root }

// has reports whether name is a regular file.
func (a App) has(name string) bool {
	info, err := a.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// firstOf returns the first of names that is a regular file, if any is.
func (a App) firstOf(names ...string) string {
	if i := slices.IndexFunc(names, a.has); i >= 0 {
		return names[i]
	}
	return ""
}

// glob returns the matches of each pattern in turn.
func (a App) glob(patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(a.FS(), pattern)
		names = append(names, matches...)
	}
	return names
}

// text returns a file's text, or nothing if it cannot be read.
func (a App) text(name string) string {
	text, _ := textfile.ReadIn(a.Root, name)
	return string(text)
}

func (a App) readJSON(name string, into any) error {
	text, err := textfile.ReadIn(a.Root, name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := textfile.DecodeJSON(text, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// mount lets a step read and write the folder.
func (a App) mount() sandbox.Mount {
	return sandbox.Mount{Host: a.Name(), Path: sandbox.App, Access: sandbox.Writable}
}

// inApp returns the path that a file of App has in the sandbox.
func inApp(name string) string { return path.Join(sandbox.App, name) }

// relativeToApp undoes inApp, and cleans a path that is relative already.
func relativeToApp(file string) string { return path.Clean(strings.TrimPrefix(file, sandbox.App+"/")) }
