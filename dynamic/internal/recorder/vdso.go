package recorder

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Keys of the auxiliary vector, in which the kernel tells a new program where the vDSO is.
const (
	auxEnd    = 0  // AT_NULL
	auxIgnore = 1  // AT_IGNORE
	auxVDSO   = 33 // AT_SYSINFO_EHDR
)

// hideVDSO takes the vDSO out of a new program's auxiliary vector, given the start of its stack.
func hideVDSO(mem memory, stack uint64) error {
	vector, err := findAuxiliaryVector(mem, stack)
	if err != nil {
		return err
	}
	// Each entry is a key and a value.
	for entry := vector; ; entry += 2 * wordSize {
		key, err := mem.word(entry)
		if err != nil {
			return err
		}
		switch key {
		case auxEnd:
			return nil
		case auxVDSO:
			return mem.writeWords(entry, auxIgnore, 0)
		}
	}
}

// findAuxiliaryVector returns the address of what follows these words of a fresh stack: argc, argv…, 0, envp…, 0.
func findAuxiliaryVector(mem memory, stack uint64) (uint64, error) {
	address := stack + wordSize
	for nulls := 0; nulls < 2; address += wordSize {
		word, err := mem.word(address)
		if err != nil {
			return 0, err
		}
		if word == 0 {
			nulls++
		}
	}
	return address, nil
}

func stackStart(pid int) (uint64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, unix.ESRCH
	}
	return parseStackStart(string(stat))
}

// parseStackStart reads the field startstack of "7 (name) S 1 7 …", where the name may hold anything.
func parseStackStart(stat string) (uint64, error) {
	const indexAfterName = 25
	afterName := stat[strings.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(afterName)
	if len(fields) <= indexAfterName {
		return 0, errors.New("short process status")
	}
	return strconv.ParseUint(fields[indexAfterName], 10, 64)
}
