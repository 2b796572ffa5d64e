package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
)

// recipe changes whenever a snapshot of the same host would hold other bytes.
const recipe = "vet.runtime/v2"

// Cache makes snapshots and keeps them.
type Cache struct {
	Dir      string
	Holds    *workdir.Holds // keeps the snapshots that are in use from being pruned
	Sandbox  sandbox.Runner
	Limits   sandbox.Limits
	Progress func(string)
	Sources  runtimes.Sources
}

// folder returns the cache's folder for the present state of the host's files in identity. If there is none yet,
// fill makes its content in dir, and may work in scratch. The folder appears whole or not at all.
func (c Cache) folder(kind string, identity []string, fill func(scratch, dir string) error) (string, error) {
	return c.keyed(kind, "", identity, fill)
}

// keyed is folder for content that also depends on something other than the host's files, which key spells out.
func (c Cache) keyed(kind, key string, identity []string, fill func(scratch, dir string) error) (string, error) {
	final := filepath.Join(c.Dir, folderName(kind, key, identity))
	if c.Holds.Hold(final) {
		return final, nil
	}
	work, err := workdir.New(c.Dir)
	if err != nil {
		return "", err
	}
	defer work.Close()
	scratch, err := work.Sub("scratch")
	if err != nil {
		return "", err
	}
	dir, err := work.Sub("result")
	if err != nil {
		return "", err
	}
	if err := fill(scratch, dir); err != nil {
		return "", err
	}
	// If it exists by now, another vet got there first.
	if err := os.Rename(dir, final); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	c.Holds.Hold(final)
	return final, nil
}

// folderName returns a name that changes with text, and with the size or the time of any file in identity.
func folderName(kind, text string, identity []string) string {
	key := sha256.New()
	fmt.Fprintln(key, recipe+text)
	for _, file := range identity {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(key, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%s-%x", kind, key.Sum(nil)[:8])
}
