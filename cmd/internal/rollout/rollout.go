// Package rollout puts approved servers into the configuration files of MCP clients.
package rollout

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/registry"
)

// Pick returns the entry that vet run starts for each reference, or with none, for each approved one.
// approved has the one signed last first. A name that is not approved is refused.
func Pick(approved []registry.Entry, names []string) ([]registry.Entry, error) {
	if len(names) == 0 {
		names = Names(approved)
	}
	var picked []registry.Entry
	for _, name := range names {
		at := slices.IndexFunc(approved, func(entry registry.Entry) bool { return isMeant(name, entry) })
		if at < 0 {
			return nil, registry.NewRefusal(fmt.Sprintf("%q is not approved\n  next: vet list", name))
		}
		picked = append(picked, approved[at])
	}
	return picked, nil
}

// Names returns the names of some entries, in order and each once.
func Names(entries []registry.Entry) []string {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Merger returns what a client's file is to hold, given what it holds now. existing is empty for a new file.
type Merger func(existing []byte, entries []clientconfig.Entry) ([]byte, error)

// MergeInto merges entries into a file, whole or not at all. It follows links and keeps the file's mode.
// It returns the path of the file that it wrote.
func MergeInto(file string, merge Merger, entries []clientconfig.Entry) (string, error) {
	path := resolve(file)
	if err := rewrite(path, merge, entries); err != nil {
		return "", fmt.Errorf("%s is left as it was: %w", path, err)
	}
	return path, nil
}

// resolve expands a leading ~/, and follows links if the file exists.
func resolve(file string) string {
	file = clientpaths.Expand(file)
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}

func rewrite(path string, merge Merger, entries []clientconfig.Entry) error {
	existing, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged, err := merge(existing, entries)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Replace(path, bytes.NewReader(merged))
}

// KeepCopy saves a client's file in vet's state folder, and returns where. An entry that is replaced or removed may
// hold the only copy of a credential.
func KeepCopy(home, file string, text []byte) (string, error) {
	folder := filepath.Join(home, "replaced")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	kept := filepath.Join(folder, fmt.Sprintf("%.4x-%s", sha256.Sum256(text), filepath.Base(file)))
	return kept, os.WriteFile(kept, text, 0o600)
}
