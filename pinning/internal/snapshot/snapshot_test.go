package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/pinning/internal/pintest"
)

func newCache(t *testing.T) Cache {
	t.Helper()
	cache := Cache{Dir: t.TempDir(), Holds: &workdir.Holds{}}
	t.Cleanup(cache.Holds.Release)
	return cache
}

func TestTheCacheKeyIsFixed(t *testing.T) {
	file := pintest.Folder(t, pintest.Files{"node": "abc"}) + "/node"
	pintest.Must(t, os.Chtimes(file, time.Time{}, time.Unix(7, 0)))
	key := sha256.Sum256([]byte("vet.runtime/v2\n" + file + " 3 7000000000\n"))
	name := folderName("node", "", []string{file, file + ".missing"})
	pintest.Equal(t, "name", name, fmt.Sprintf("node-%x", key[:8]))
}

func TestASnapshotIsTakenOnceForEachStateOfTheHost(t *testing.T) {
	cache := newCache(t)
	host := pintest.Folder(t, pintest.Files{"node": "old"})
	taken := 0
	snapshot := func() pintest.Files {
		dir, err := cache.folder("node", []string{host + "/node"}, func(_, dir string) error {
			taken++
			pintest.Write(t, dir, pintest.Read(t, host))
			return nil
		})
		pintest.Must(t, err)
		return pintest.Read(t, dir)
	}
	pintest.Equal(t, "at first", snapshot(), pintest.Files{"node": "old"})
	pintest.Equal(t, "again", snapshot(), pintest.Files{"node": "old"})
	pintest.Write(t, host, pintest.Files{"node": "updated"})
	pintest.Equal(t, "after an update", snapshot(), pintest.Files{"node": "updated"})
	pintest.Equal(t, "snapshots taken", taken, 2)
}

func TestASnapshotThatFailsLeavesNothing(t *testing.T) {
	cache := newCache(t)
	_, err := cache.folder("node", nil, func(_, dir string) error {
		pintest.Write(t, dir, pintest.Files{"half": ""})
		return errors.New("the disk is full")
	})
	pintest.Fails(t, "folder", err, "the disk is full")
	pintest.Equal(t, "the cache", pintest.Read(t, cache.Dir), pintest.Files{})
}

func TestASavedRuntimeIsLoadedFromWhereverItIsMoved(t *testing.T) {
	files := pintest.Files{"usr/bin/node": "program"}
	staged := t.TempDir()
	pintest.Must(t, saveRuntime(interpreter{name: "node", version: "22.1.0"}, pintest.Folder(t, files), staged))
	final := filepath.Join(t.TempDir(), "final")
	pintest.Must(t, os.Rename(staged, final))

	runtime, err := loadRuntime(final)
	pintest.Must(t, err)
	pintest.Equal(t, "interpreter", runtime.Name+" "+runtime.Version, "node 22.1.0")
	pintest.Equal(t, "files", pintest.Read(t, runtime.Root), files)
	archive, err := os.ReadFile(runtime.Layer.Path)
	pintest.Must(t, err)
	pintest.Equal(t, "digest", runtime.Layer.Hash.Hex, fmt.Sprintf("%x", sha256.Sum256(archive)))
}
