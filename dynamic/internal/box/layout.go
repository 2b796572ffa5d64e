package box

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/sandbox"
)

// ScratchFolders returns all the folders that a job may write to and that end with it.
func ScratchFolders(spec sandbox.Spec) []string {
	return append([]string{"/tmp", "/var/tmp", "/dev/shm", sandbox.Home}, spec.Scratch...)
}

// OverlaidFiles returns the files that are laid over the image, by path: those that name the job's user and its
// machine, and then the job's own.
func OverlaidFiles(spec sandbox.Spec, user, group int) map[string]string {
	const passwd = "%s:x:%d:%d::%s:/bin/bash\nroot:x:0:0:root:/root:/bin/sh\n"
	files := map[string]string{
		"/etc/passwd":        fmt.Sprintf(passwd, sandbox.User, user, group, sandbox.Home),
		"/etc/group":         fmt.Sprintf("%s:x:%d:\nroot:x:0:\n", sandbox.User, group),
		"/etc/hostname":      sandbox.Hostname + "\n",
		"/etc/hosts":         "127.0.0.1 localhost " + sandbox.Hostname + "\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	}
	maps.Copy(files, spec.Files)
	return files
}

// WriteFiles makes files, given by absolute path, under a folder. The sandbox's user can read them whatever the umask.
func WriteFiles(under string, files map[string]string) error {
	for path, content := range files {
		if err := MakeFolder(under, filepath.Dir(path)); err != nil {
			return err
		}
		if err := os.WriteFile(under+path, []byte(content), 0o644); err != nil {
			return err
		}
		if err := os.Chmod(under+path, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// MakeFolder makes an absolute path under a folder, open to the sandbox's user whatever the umask.
func MakeFolder(under, path string) error {
	if err := os.MkdirAll(under+path, 0o755); err != nil {
		return err
	}
	for folder := path; folder != "/"; folder = filepath.Dir(folder) {
		if err := os.Chmod(under+folder, 0o755); err != nil {
			return err
		}
	}
	return os.Chmod(under, 0o755)
}
