package recorder

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Keys of the auxiliary vector.
const (
	auxEnd    = 0
	auxIgnore = 1
	auxVDSO   = 33
)

func ptrace(request, pid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(pid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// hideVDSO edits a fresh stack: argc, argv…, 0, envp…, 0, then pairs of key and value.
func hideVDSO(mem memory, address uint64) error {
	address += 8
	for ends := 0; ends < 2; address += 8 {
		word, err := mem.word(address)
		if err != nil {
			return err
		}
		if word == 0 {
			ends++
		}
	}
	for ; ; address += 16 {
		switch key, err := mem.word(address); {
		case err != nil || key == auxEnd:
			return err
		case key == auxVDSO:
			return mem.writeWords(address, auxIgnore, 0)
		}
	}
}

func stackStart(pid int) (uint64, error) {
	const startStackAfterName = 25
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, unix.ESRCH
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startStackAfterName {
		return 0, errors.New("short process status")
	}
	return strconv.ParseUint(fields[startStackAfterName], 10, 64)
}
