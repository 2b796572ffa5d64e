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
var ownEntry = regexp.MustCompile(`^((base|node|python|go)-[0-9a-f]{16}|(unpacked|installs|scans)/[0-9a-f]{64}|code)$`)

// Pruned is how much Prune removed, or in a dry run would remove.
type Pruned struct {
	Entries int
	Bytes   int64
}

// Prune removes the entries of the cache in dir that were last used before some time, unless a running vet holds them.
func Prune(dir string, before time.Time, dryRun bool) (Pruned, error) {
	var pruned Pruned
	unused := unusedEntries(dir, before)
	// An entry is moved to the trash before it is removed, so that no one finds half of it.
	var trash *workdir.Dir
	if len(unused) > 0 && !dryRun {
		var err error
		if trash, err = workdir.New(dir); err != nil {
			return pruned, err
		}
		defer trash.Close()
	}
	for i, path := range unused {
		unlock, err := workdir.Lock(path, false)
		if err != nil {
			continue // a running vet holds it
		}
		pruned.Entries++
		pruned.Bytes += sizeOf(path)
		if !dryRun {
			err = os.Rename(path, filepath.Join(trash.Path, strconv.Itoa(i)))
		}
		unlock()
		if err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

func unusedEntries(dir string, before time.Time) []string {
	top, _ := fs.Glob(os.DirFS(dir), "*")
	nested, _ := fs.Glob(os.DirFS(dir), "*/*")
	var unused []string
	for _, name := range append(top, nested...) {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err == nil && ownEntry.MatchString(name) && !info.ModTime().After(before) {
			unused = append(unused, path)
		}
	}
	return unused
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
