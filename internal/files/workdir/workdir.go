// Package workdir gives out temporary folders that do not outlive their process.
package workdir

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Dir is a private folder. It is removed by Close, or when its process dies.
type Dir struct {
	Path  string
	Holds // the folders of the cache that the same job uses

	unlock func()
	remove func()
}

// New makes a folder under parent, and clears those that a power cut left there.
func New(parent string) (*Dir, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, fmt.Errorf("create the working folder: %w", err)
	}
	removeAbandoned(parent)
	name := "job-" + strings.ToLower(rand.Text()[:12])
	dir := &Dir{Path: filepath.Join(parent, name), unlock: func() {}}
	// The janitor comes first, so that there is no moment at which a kill would leave the folder.
	var err error
	if dir.remove, err = startJanitor(dir.Path); err != nil {
		return nil, fmt.Errorf("guard the working folder: %w", err)
	}
	if err := dir.createLocked(); err != nil {
		dir.Close()
		return nil, fmt.Errorf("create the working folder: %w", err)
	}
	return dir, nil
}

// createLocked makes the folder and locks it, which tells other processes that it is not abandoned.
func (d *Dir) createLocked() error {
	if err := os.Mkdir(d.Path, 0o700); err != nil {
		return err
	}
	unlock, err := Lock(d.Path, false)
	if err != nil {
		return err
	}
	d.unlock = unlock
	return nil
}

// Sub makes a new folder inside d.
func (d *Dir) Sub(prefix string) (string, error) {
	path, err := os.MkdirTemp(d.Path, prefix+"-")
	if err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o755) // a sandbox's user must be able to enter it
}

// Close removes the folder. One that cannot be removed is left for a later New to clear.
func (d *Dir) Close() {
	d.remove()
	d.unlock()
	d.Release()
}

// removeAbandoned removes the working folders under parent that no process has locked.
func removeAbandoned(parent string) {
	paths, _ := filepath.Glob(filepath.Join(parent, "job-*"))
	for _, path := range paths {
		// A folder just made has not been locked yet.
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if unlock, err := Lock(path, false); err == nil {
			removeAll(path)
			unlock()
		}
	}
}
