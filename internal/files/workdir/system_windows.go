package workdir

import (
	"errors"
	"os"

	"github.com/gofrs/flock"
)

func removeAll(folder string) { _ = os.RemoveAll(folder) }

// startJanitor starts nothing. What a process leaves when it is killed is cleared by a later New.
func startJanitor(folder string) (remove func(), err error) {
	return func() { removeAll(folder) }, nil
}

// Lock takes a folder for this process until it unlocks it or dies. If another has it, Lock waits or fails.
// Windows locks only files, so one beside the folder stands for it.
func Lock(path string, wait bool) (unlock func(), err error) {
	lock := flock.New(path + ".held")
	isLocked := wait
	if wait {
		err = lock.Lock()
	} else {
		isLocked, err = lock.TryLock()
	}
	if err != nil {
		return nil, err
	}
	if !isLocked {
		return nil, errors.New(path + " is in use")
	}
	return func() { _ = lock.Unlock() }, nil
}

// share needs no lock, since Windows removes no folder that is open.
func share(*os.File) {}
