package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"vet.invalid/vet/pipeline/internal/cache"
	"vet.invalid/vet/policy"
)

// Home is the absolute path of vet's state folder.
type Home string

// FindHome returns $VET_HOME, or else vet's place in the XDG data folder.
func FindHome() (Home, error) {
	if dir := os.Getenv("VET_HOME"); dir != "" {
		return absoluteHome(dir)
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return absoluteHome(filepath.Join(data, "vet"))
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w\n  next: set VET_HOME to a folder for vet's state", err)
	}
	return absoluteHome(filepath.Join(userHome, ".local/share/vet"))
}

func absoluteHome(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Work returns the parent of vet's temporary folders.
func (h Home) Work() string { return filepath.Join(string(h), "tmp") }

// Cache returns the folder for what can be made again. Several homes of one user may share it.
func (h Home) Cache() string {
	dir, _ := filepath.Abs(cmp.Or(os.Getenv("VET_CACHE"), filepath.Join(string(h), "cache")))
	return dir
}

// PruneCache removes what was last used before some time, unless a running vet holds it.
// It returns how many folders that is, and their size.
func (h Home) PruneCache(before time.Time, dryRun bool) (entries int, bytes int64, err error) {
	pruned, err := cache.Prune(h.Cache(), before, dryRun)
	return pruned.Entries, pruned.Bytes, err
}

// Policy loads the file that is named, or else $VET_POLICY, or else the home's policy.yaml if there is one.
func (h Home) Policy(file string) (policy.Policy, error) {
	named := cmp.Or(file, os.Getenv("VET_POLICY"))
	mayBeAbsent := named == ""
	return policy.Load(cmp.Or(named, filepath.Join(string(h), "policy.yaml")), mayBeAbsent, Rules())
}

// findHelper returns the path of vet-scan. It looks only beside this program, since one on the PATH could be anyone's.
func findHelper() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dir := filepath.Dir(self)
	helper := filepath.Join(dir, "vet-scan")
	if _, err := os.Stat(helper); err != nil {
		return "", fmt.Errorf("vet-scan is not beside vet, in %s\n  next: install all the programs from bin/", dir)
	}
	return helper, nil
}
