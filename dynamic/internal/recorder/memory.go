package recorder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageSize        = 4096
	maxArgumentSize = 128 << 10 // the kernel's own limit
	maxArguments    = 4096
)

// errInvalidArgument marks an argument that the kernel will refuse too.
var errInvalidArgument = errors.New("invalid system call argument")

// memory is the address space of a paused thread.
type memory struct {
	pauser
	thread int
}

func (r *Recorder) memory(thread uint32) memory { return memory{r.pauser, int(thread)} }

// mustUseProc is set where process_vm_readv is not to be had, as under Docker's filter.
var mustUseProc = sync.OnceValue(func() bool {
	var word [1]byte
	_, err := moveDirectly(os.Getpid(), uint64(uintptr(unsafe.Pointer(&os.Args))), word[:], false)
	return err != nil
})

func moveDirectly(thread int, address uint64, data []byte, write bool) (int, error) {
	local, move := unix.Iovec{Base: &data[0]}, unix.ProcessVMReadv
	if local.SetLen(len(data)); write {
		move = unix.ProcessVMWritev
	}
	return move(thread, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
}

func moveThroughProc(thread int, address uint64, data []byte, write bool) (int, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", thread), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.ESRCH
	} else if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	move := unix.Pread
	if write {
		move = unix.Pwrite
	}
	n, err := move(fd, data, int64(address))
	switch {
	case errors.Is(err, unix.EIO):
		err = unix.EFAULT
	case err == nil && n == 0:
		err = unix.ESRCH // it has exited since
	}
	return n, err
}

func (m memory) transfer(address uint64, data []byte, write bool) error {
	if len(data) == 0 {
		return nil
	}
	n, err := m.move(m.thread, address, data, write)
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
	return data, m.transfer(address, data, false)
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
	return m.transfer(address, data, true)
}

// text reads a C string, never across a page at once since the next may be unmapped.
func (m memory) text(address uint64, limit int) (string, error) {
	var text []byte
	for len(text) < limit {
		chunk, err := m.read(address, min(128, pageSize-int(address%pageSize)))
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
