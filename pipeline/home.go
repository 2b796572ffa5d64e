package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"vet.invalid/vet/policy"
)

// Home is the absolute path of vet's state folder.
type Home string

// FindHome returns $VET_HOME, or else vet's place in the XDG data folder.
func FindHome() (Home, error) {
	dir := os.Getenv("VET_HOME")
	if data := os.Getenv("XDG_DATA_HOME"); dir == "" && filepath.IsAbs(data) {
		dir = filepath.Join(data, "vet")
	} else if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w\n  next: set VET_HOME to a folder for vet's state", err)
		}
		dir = filepath.Join(home, ".local/share/vet")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Work is the parent of temporary folders.
func (h Home) Work() string { return filepath.Join(string(h), "tmp") }

// Cache holds what can be made again. Several homes of one user may share it.
func (h Home) Cache() string {
	dir, _ := filepath.Abs(cmp.Or(os.Getenv("VET_CACHE"), filepath.Join(string(h), "cache")))
	return dir
}

// Policy loads the file named, or $VET_POLICY, or the home's policy.yaml if there is one.
func (h Home) Policy(file string) (policy.Policy, error) {
	file = cmp.Or(file, os.Getenv("VET_POLICY"))
	return policy.Load(cmp.Or(file, filepath.Join(string(h), "policy.yaml")), file == "", Rules())
}

// findHelper looks only beside this program: one found on the PATH could be anyone's.
func findHelper() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	helper := filepath.Join(filepath.Dir(self), "vet-scan")
	if _, err := os.Stat(helper); err != nil {
		return "", fmt.Errorf("vet-scan is not beside vet, in %s\n  next: install all the programs from bin/", filepath.Dir(self))
	}
	return helper, nil
}
