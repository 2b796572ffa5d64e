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
	wordSize        = 8
	pageSize        = 4096
	maxArgumentSize = 128 << 10 // the kernel's own limit
	maxArguments    = 4096
	maxArgvSize     = 8 * maxArgumentSize
)

// errInvalidArgument marks an argument that the kernel will refuse too.
var errInvalidArgument = errors.New("invalid system call argument")

// memory is the address space of a paused thread.
type memory struct {
	interceptor
	thread int
}

func (r *Recorder) memory(thread uint32) memory {
	return memory{interceptor: r.interceptor, thread: int(thread)}
}

// mustUseProc reports whether process_vm_readv is refused here, as under Docker's filter. It tries it on this process.
var mustUseProc = sync.OnceValue(func() bool {
	var oneByte [1]byte
	_, err := copyDirectly(os.Getpid(), uint64(uintptr(unsafe.Pointer(&os.Args))), oneByte[:], false)
	return err != nil
})

// copyDirectly reaches another process's memory with process_vm_readv or process_vm_writev.
func copyDirectly(thread int, address uint64, data []byte, write bool) (int, error) {
	local := []unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(len(data))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}
	if write {
		return unix.ProcessVMWritev(thread, local, remote, 0)
	}
	return unix.ProcessVMReadv(thread, local, remote, 0)
}

// copyThroughProc does the same through /proc/PID/mem, and gives the errors that copyDirectly would.
func copyThroughProc(thread int, address uint64, data []byte, write bool) (int, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", thread), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.ESRCH
	}
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	transfer := unix.Pread
	if write {
		transfer = unix.Pwrite
	}
	n, err := transfer(fd, data, int64(address))
	switch {
	case errors.Is(err, unix.EIO):
		return n, unix.EFAULT
	case err == nil && n == 0:
		return 0, unix.ESRCH // it has exited since
	}
	return n, err
}

// copyAll reads or writes all of data, or fails.
func (m memory) copyAll(address uint64, data []byte, write bool) error {
	if len(data) == 0 {
		return nil
	}
	n, err := m.copyMemory(m.thread, address, data, write)
	if isPartial := err == nil && n < len(data); isPartial {
		err = unix.EFAULT
	}
	// Only a null pointer is sure to fail the call: a write-only page is closed
	// to this reader and open to the kernel.
	if errors.Is(err, unix.EFAULT) && address < pageSize {
		return errInvalidArgument
	}
	return err
}

// read returns size bytes even with an error. Those that could not be read are zero.
func (m memory) read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	return data, m.copyAll(address, data, false)
}

func (m memory) word(address uint64) (uint64, error) {
	data, err := m.read(address, wordSize)
	return wordAt(data, 0), err
}

// wordAt returns one field of a C struct that is made of words.
func wordAt(data []byte, index int) uint64 { return binary.NativeEndian.Uint64(data[wordSize*index:]) }

func (m memory) writeWords(address uint64, words ...uint64) error {
	var data []byte
	for _, word := range words {
		data = binary.NativeEndian.AppendUint64(data, word)
	}
	return m.copyAll(address, data, true)
}

// cString reads a string that ends with a zero byte. No one read crosses a page, since the next may be unmapped.
func (m memory) cString(address uint64, limit int) (string, error) {
	const chunkSize = 128
	var text []byte
	for len(text) < limit {
		restOfPage := pageSize - int(address%pageSize)
		chunk, err := m.read(address, min(chunkSize, restOfPage))
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(chunk, 0); end >= 0 {
			return string(append(text, chunk[:end]...)), nil
		}
		text = append(text, chunk...)
		address += uint64(len(chunk))
	}
	return "", errInvalidArgument
}

// argv reads an array of strings that ends with a null pointer. With an error it returns those that it has read.
func (m memory) argv(array uint64) ([]string, error) {
	var arguments []string
	totalSize := 0
	for address := array; address != 0; address += wordSize {
		pointer, err := m.word(address)
		if err != nil {
			return arguments, err
		}
		if pointer == 0 {
			break
		}
		argument, err := m.cString(pointer, maxArgumentSize)
		if err != nil {
			return arguments, err
		}
		totalSize += len(argument)
		if len(arguments) == maxArguments || totalSize > maxArgvSize {
			return arguments, errors.New("too many arguments to record")
		}
		arguments = append(arguments, argument)
	}
	return arguments, nil
}
