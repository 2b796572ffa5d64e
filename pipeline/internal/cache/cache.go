// Package cache removes from vet's cache what has not been used for a while.
package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"vet.invalid/vet/internal/files/workdir"
)

// ownEntry matches only what vet puts in the cache, since $VET_CACHE may name a folder that holds more.
var ownEntry = regexp.MustCompile(`^((base|node|python|go|conda|program|compiler|headers)-[0-9a-f]{16}|` +
	`(unpacked|installs|scans)/[0-9a-f]{64}|code)$`)

// Pruned is how much Prune removed, or in a dry run would remove.
type Pruned struct {
	Entries int
	Bytes   int64
}

// Prune removes the entries of the cache in dir that were last used before some time, unless a running vet holds them.
func Prune(dir string, before time.Time, dryRun bool) (Pruned, error) {
	var pruned Pruned
	bin := &trash{parent: dir}
	defer bin.empty()
	for _, path := range ownEntries(dir) {
		if info, err := os.Lstat(path); err != nil || info.ModTime().After(before) {
			continue
		}
		unlock, err := workdir.Lock(path, false)
		if err != nil {
			continue // a running vet holds it
		}
		pruned.Entries++
		pruned.Bytes += sizeOf(path)
		if !dryRun {
			err = bin.take(path)
		}
		unlock()
		if err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

func ownEntries(dir string) []string {
	top, _ := fs.Glob(os.DirFS(dir), "*")
	nested, _ := fs.Glob(os.DirFS(dir), "*/*")
	var paths []string
	for _, name := range append(top, nested...) {
		if ownEntry.MatchString(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// trash is where an entry is moved before it is removed, so that no one finds half of it.
type trash struct {
	parent string
	dir    *workdir.Dir // made when it is first needed
	count  int
}

func (t *trash) take(path string) error {
	if t.dir == nil {
		dir, err := workdir.New(t.parent)
		if err != nil {
			return err
		}
		t.dir = dir
	}
	t.count++
	return os.Rename(path, filepath.Join(t.dir.Path, strconv.Itoa(t.count)))
}

func (t *trash) empty() {
	if t.dir != nil {
		t.dir.Close()
	}
}

func sizeOf(path string) int64 {
	var bytes int64
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
