package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// This file names what can be wrong with a state folder, and keeps room for a revocation on a disk that fills up.

const (
	// CheckpointFile is the name of the audit log's own checkpoint in a registry's home.
	CheckpointFile = "audit.checkpoint"

	reserveFile  = "reserve"
	reserveBytes = 1 << 20

	restoreAdvice = "next: put back a copy of it, or make a new state folder with vet restore"
)

// checkNotLost refuses to take a database that has been emptied or deleted for a new one.
func checkNotLost(home string) error {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(home, name))
		return err == nil
	}
	// These are looked at first, since they come after the database when a registry is made.
	hasCheckpoint := exists(CheckpointFile)
	hasBlobs := exists("oci/blobs")
	info, err := os.Stat(filepath.Join(home, DatabaseFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasCheckpoint:
		return fmt.Errorf("%s is missing, though the folder has held a registry\n  %s", DatabaseFile, restoreAdvice)
	case err == nil && info.Size() == 0 && (hasCheckpoint || hasBlobs):
		return fmt.Errorf("%s is damaged: it has 0 bytes, though the folder has held a registry\n  %s",
			DatabaseFile, restoreAdvice)
	}
	return nil
}

// explain puts what went wrong with the database's file into words, with the next step.
func explain(err error, home string) error {
	var failure *sqlite.Error
	code := 0
	if errors.As(err, &failure) {
		code = failure.Code() & 0xff // the rest only refines it
	}
	mayBeSpace := code == codes.SQLITE_IOERR || code == codes.SQLITE_CANTOPEN
	switch {
	case code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB:
		return fmt.Errorf("%s is damaged: %w\n  %s", DatabaseFile, err, restoreAdvice)
	case code == codes.SQLITE_FULL || errors.Is(err, syscall.ENOSPC) || mayBeSpace && isNearlyFull(home):
		return fmt.Errorf("the disk of %s is full: %w\n  next: make room; vet revoke works meanwhile", home, err)
	}
	return err
}

func isNearlyFull(folder string) bool { return !hasRoom(folder, reserveBytes) }

// keepReserve sets some of the disk aside, if there is plenty. Without it, only a revocation on a full disk fails.
func keepReserve(home string) {
	file := filepath.Join(home, reserveFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) && hasRoom(home, 4*reserveBytes) {
		_ = os.WriteFile(file, make([]byte, reserveBytes), 0o600)
	}
}

// UseReserve gives up the room that was set aside in a state folder, if its disk is full.
func UseReserve(home string) {
	if isNearlyFull(home) {
		_ = os.Remove(filepath.Join(home, reserveFile))
	}
}
