package recorder

import "golang.org/x/sys/unix"

// clockFunctions has the code that replaces each function of the vDSO which tells the time.
var clockFunctions = map[string][]byte{
	"__vdso_clock_gettime": systemCall(unix.SYS_CLOCK_GETTIME),
	"__vdso_gettimeofday":  systemCall(unix.SYS_GETTIMEOFDAY),
	"__vdso_time":          systemCall(unix.SYS_TIME),
}

// systemCall returns the code of a function that hands its arguments to a system call.
func systemCall(number byte) []byte {
	return []byte{
		0xb8, number, 0, 0, 0, // mov eax, number
		0x0f, 0x05, // syscall
		0xc3, // ret
	}
}
