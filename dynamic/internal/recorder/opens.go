package recorder

import (
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// RecordOpen logs what an open amounts to: a write, a read or a listing, or a write and then a read.
// opened has its process and its paths, and says whether anything was there.
func RecordOpen(log *trace.Log, opened trace.Event, flags uint64, isFolder bool) {
	if opened.Named == opened.Path {
		opened.Named = ""
	}
	if flags&syscalls.WriteFlags != 0 {
		opened.Kind = trace.Write
		log.Add(opened)
		isWriteOnly := flags&unix.O_ACCMODE == unix.O_WRONLY
		hasNothingToRead := flags&unix.O_TRUNC != 0 || opened.Missing
		if isWriteOnly || hasNothingToRead {
			return
		}
	}
	if isRuntimeLoading(opened.Path, log.Moment().Phase) {
		log.Touch()
		return
	}
	opened.Kind = trace.Read
	if isFolder {
		opened.Kind = trace.List
	}
	log.Add(opened)
}

// systemFile matches what every program reads, such as "/usr/lib/libc.so.6" or "/proc/cpuinfo".
var systemFile = regexp.MustCompile(
	`^/(usr/|lib|sys/|etc/(ld\.so|localtime|nsswitch|ssl/)|dev/(null|urandom|tty)$|proc(/|$))`)

// isRuntimeLoading picks out the thousands of reads by which a runtime loads itself and
// its packages from the read-only image, and asks what machine it is on.
func isRuntimeLoading(file string, phase trace.Phase) bool {
	if systemFile.MatchString(file) && !strings.HasSuffix(file, "/environ") {
		return true
	}
	if !strings.HasPrefix(file, sandbox.App+"/") {
		return false
	}
	isImport := strings.HasSuffix(file, ".pyc") || strings.HasSuffix(file, "/package.json")
	return phase != trace.PhaseCall || isImport
}
