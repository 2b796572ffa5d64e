package recorder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	pageSize        = 4096
	maxArgumentSize = 128 << 10 // the kernel's own limit
	maxArguments    = 4096
	maxKnownThreads = 4096
)

// errInvalidArgument marks an argument that the kernel will refuse too.
var errInvalidArgument = errors.New("invalid system call argument")

// memory is the address space of a thread, named by its id on the host.
type memory uint32

func (m memory) transfer(move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	n, err := move(int(m), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		err = unix.EFAULT
	}
	// Only a null pointer is sure to fail the call: a write-only page is closed
	// to this reader and open to the kernel.
	if errors.Is(err, unix.EFAULT) && address < pageSize {
		return errInvalidArgument
	}
	return err
}

func (m memory) read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	return data, m.transfer(unix.ProcessVMReadv, address, data)
}

func (m memory) word(address uint64) (uint64, error) {
	data, err := m.read(address, 8)
	return binary.NativeEndian.Uint64(data), err
}

func (m memory) writeWords(address uint64, words ...uint64) error {
	var data []byte
	for _, word := range words {
		data = binary.NativeEndian.AppendUint64(data, word)
	}
	return m.transfer(unix.ProcessVMWritev, address, data)
}

// text reads a C string, never across a page at once since the next may be unmapped.
func (m memory) text(address uint64, limit int) (string, error) {
	var text []byte
	for len(text) < limit {
		chunk, err := m.read(address, min(512, pageSize-int(address%pageSize)))
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(chunk, 0); end >= 0 {
			return string(append(text, chunk[:end]...)), nil
		}
		text, address = append(text, chunk...), address+uint64(len(chunk))
	}
	return "", errInvalidArgument
}

func (m memory) argv(address uint64) ([]string, error) {
	var arguments []string
	for total := 0; address != 0; address += 8 {
		pointer, err := m.word(address)
		if err != nil || pointer == 0 {
			return arguments, err
		}
		argument, err := m.text(pointer, maxArgumentSize)
		if err != nil {
			return arguments, err
		}
		if total += len(argument); len(arguments) == maxArguments || total > 8*maxArgumentSize {
			return arguments, errors.New("too many arguments to record")
		}
		arguments = append(arguments, argument)
	}
	return arguments, nil
}

// process says who a thread belongs to, in the sandbox's own numbering.
func (r *Recorder) process(thread uint32) trace.Process {
	if known, ok := r.processes[thread]; ok {
		return known
	}
	status := readStatus(int(thread))
	process := trace.Process{PID: status["NStgid"], Parent: readStatus(status["PPid"])["NStgid"]}
	if r.FromInside {
		process.PID, process.Parent = status["Tgid"], status["PPid"]
	}
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", thread))
	process.Program = program
	if len(r.processes) >= maxKnownThreads {
		clear(r.processes)
	}
	r.processes[thread] = process
	return process
}

// readStatus returns the last number on each id line of /proc/PID/status: for
// "NStgid: 5021 7" that is the id in the innermost namespace.
func readStatus(pid int) map[string]int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	values := map[string]int{}
	for line := range strings.Lines(string(status)) {
		if key, _, _ := strings.Cut(line, ":"); key == "NStgid" || key == "PPid" || key == "Tgid" {
			fields := strings.Fields(line)
			values[key], _ = strconv.Atoi(fields[len(fields)-1])
		}
	}
	return values
}
