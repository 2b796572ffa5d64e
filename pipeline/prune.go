package pipeline

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"vet.invalid/vet/internal/files/workdir"
)

// cacheEntry matches only what vet puts there, since $VET_CACHE may name a folder that holds more.
var cacheEntry = regexp.MustCompile(`^((base|node|python|go)-[0-9a-f]{16}|(unpacked|installs|scans)/[0-9a-f]{64}|code)$`)

// PruneCache removes what was last used before some time, unless a vet that is running holds it.
func (h Home) PruneCache(before time.Time, dryRun bool) (entries int, bytes int64, err error) {
	cache := os.DirFS(h.Cache())
	top, _ := fs.Glob(cache, "*")
	nested, _ := fs.Glob(cache, "*/*")
	var bin *workdir.Dir
	for _, name := range append(top, nested...) {
		path := filepath.Join(h.Cache(), name)
		if info, err := os.Lstat(path); err != nil || !cacheEntry.MatchString(name) || info.ModTime().After(before) {
			continue
		}
		unlock, err := workdir.Lock(path, false)
		if err != nil {
			continue
		}
		if entries, bytes = entries+1, bytes+sizeOf(path); !dryRun && bin == nil {
			if bin, err = workdir.New(h.Cache()); err == nil {
				defer bin.Close()
			}
		}
		if err == nil && !dryRun { // moved first, so that no one finds half of it
			err = os.Rename(path, filepath.Join(bin.Path, fmt.Sprint(entries)))
		}
		if unlock(); err != nil {
			return entries, bytes, err
		}
	}
	return entries, bytes, nil
}

func sizeOf(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
