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
	Path     string
	Holds    // of the job that the folder is for
	unlock   func()
	janitor  *exec.Cmd
	lifeline io.Closer
}

// New makes a folder under parent, and clears those that a power cut left there.
func New(parent string) (*Dir, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, fmt.Errorf("create the working folder: %w", err)
	}
	sweep(parent)
	// The janitor comes first, so that there is no moment at which a kill would leave the folder.
	dir := &Dir{Path: filepath.Join(parent, "job-"+strings.ToLower(rand.Text()[:12])), unlock: func() {}}
	if err := dir.guard(); err != nil {
		return nil, fmt.Errorf("guard the working folder: %w", err)
	}
	err := os.Mkdir(dir.Path, 0o700)
	var unlock func()
	if err == nil {
		unlock, err = Lock(dir.Path, false)
	}
	if err != nil {
		dir.Close()
		return nil, fmt.Errorf("create the working folder: %w", err)
	}
	dir.unlock = unlock
	return dir, nil
}

// guard starts a process that waits for ours to end, however it ends.
func (d *Dir) guard() (err error) {
	d.janitor = shell("read _; "+removeScript, d.Path)
	d.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if d.lifeline, err = d.janitor.StdinPipe(); err != nil {
		return err
	}
	return d.janitor.Start()
}

// Sub makes a new folder inside d.
func (d *Dir) Sub(prefix string) (string, error) {
	path, err := os.MkdirTemp(d.Path, prefix+"-")
	if err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o755) // a sandbox's user must be able to enter it
}

// Close removes the folder. One that resists is left to a later sweep.
func (d *Dir) Close() {
	_ = d.lifeline.Close()
	_ = d.janitor.Wait()
	d.unlock()
	d.Release()
}

func sweep(parent string) {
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
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|map[bool]int{false: syscall.LOCK_NB}[wait]); err != nil {
		_ = file.Close()
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}
