// Package workdir gives out temporary folders that do not outlive their process.
package workdir

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// removeScript makes folders writable first: Go's module cache and hostile
// builds both leave read-only ones.
const removeScript = `rm -rf -- "$1" 2>/dev/null || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }`

// Dir is a private folder. It is removed by Close, or when its process dies.
type Dir struct {
	Path  string
	Holds // the folders of the cache that the same job uses

	unlock      func()
	janitor     *exec.Cmd // removes the folder once its standard input is closed
	janitorPipe io.Closer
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
	if err := dir.startJanitor(); err != nil {
		return nil, fmt.Errorf("guard the working folder: %w", err)
	}
	if err := dir.createLocked(); err != nil {
		dir.Close()
		return nil, fmt.Errorf("create the working folder: %w", err)
	}
	return dir, nil
}

// startJanitor starts a process that removes the folder when ours ends, however it ends: the kernel then closes
// the pipe that the janitor is reading.
func (d *Dir) startJanitor() error {
	d.janitor = shell("read _; "+removeScript, d.Path)
	d.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := d.janitor.StdinPipe()
	if err != nil {
		return err
	}
	d.janitorPipe = pipe
	return d.janitor.Start()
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
	_ = d.janitorPipe.Close()
	_ = d.janitor.Wait()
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
			_ = shell(removeScript, path).Run()
			unlock()
		}
	}
}

// shell returns the command that runs script with argument as its $1.
func shell(script, argument string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script, "sh", argument)
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	return cmd
}

// Lock takes a folder for this process until it unlocks it or dies. If another has it, Lock waits or fails.
func Lock(path string, wait bool) (unlock func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		_ = file.Close()
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}
