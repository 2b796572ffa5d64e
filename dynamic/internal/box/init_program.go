package box

import (
	"fmt"
	"os"
	"path/filepath"
)

// InitProgram returns the path of vet-init. It looks only beside this program: one on the PATH could be anyone's.
func InitProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	folder := filepath.Dir(self)
	program := filepath.Join(folder, "vet-init")
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("vet-init is not beside vet, in %s\n  next: install all the programs from bin/", folder)
	}
	return program, nil
}
