package recorder

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
)

// newClockCode returns what makes a vDSO tell the moved time. functions has the offset of each of its functions, and
// spare that of bytes which no program uses. It returns false if a function is missing.
func newClockCode(functions map[string]int64, spare int64) (clockCode, bool) {
	clockGettime, hasFirst := functions["__vdso_clock_gettime"]
	gettimeofday, hasSecond := functions["__vdso_gettimeofday"]
	time, hasThird := functions["__vdso_time"]

	// The spare bytes get the nanoseconds that the clock is ahead, and then the two functions that add those.
	newClockGettime := spare + wordSize
	newGettimeofday := newClockGettime + int64(len(movedClockGettime))
	code := clockCode{
		aheadAt: spare,
		patches: []patch{
			{newClockGettime, slices.Concat(movedClockGettime, movedGettimeofday)},
			{clockGettime, jump(clockGettime, newClockGettime)},
			{gettimeofday, jump(gettimeofday, newGettimeofday)},
			{time, systemCall(unix.SYS_TIME)}, // it is seldom called, so the recorder answers it
		},
	}
	return code, hasFirst && hasSecond && hasThird
}

// movedClockGettime is clock_gettime(edi, rsi), for the place just after the word "ahead".
var movedClockGettime = slices.Concat(unpausedCall(unix.SYS_CLOCK_GETTIME), []byte{
	0x85, 0xc0, 0x75, 0x2a, // if eax != 0, go to ret
	0x85, 0xff, 0x78, 0x26, // if edi < 0, go to ret: it counts CPU time
	0x83, 0xe7, 0xfe, 0x83, 0xff, 0x02, 0x74, 0x1e, // and so do the clocks 2 and 3
	0x48, 0x8b, 0x05, 0xd5, 0xff, 0xff, 0xff, // mov rax, [ahead]
	0x48, 0x03, 0x46, 0x08, // add rax, [rsi+8]
	0x31, 0xd2, 0xb9, 0x00, 0xca, 0x9a, 0x3b, 0x48, 0xf7, 0xf1, // divide rax by a billion; rdx is the rest
	0x48, 0x01, 0x06, // add [rsi], rax
	0x48, 0x89, 0x56, 0x08, // mov [rsi+8], rdx
	0x31, 0xc0, // xor eax, eax
	0xc3, // ret
})

// movedGettimeofday is gettimeofday(rdi, rsi), for the place just after movedClockGettime.
var movedGettimeofday = slices.Concat(unpausedCall(unix.SYS_GETTIMEOFDAY), []byte{
	0x85, 0xc0, 0x75, 0x34, // if eax != 0, go to ret
	0x48, 0x85, 0xff, 0x74, 0x2f, // if rdi == 0, go to ret
	0x48, 0x69, 0x47, 0x08, 0xe8, 0x03, 0x00, 0x00, // imul rax, [rdi+8], 1000
	0x48, 0x03, 0x05, 0x99, 0xff, 0xff, 0xff, // add rax, [ahead]
	0x31, 0xd2, 0xb9, 0x00, 0xca, 0x9a, 0x3b, 0x48, 0xf7, 0xf1, // divide rax by a billion; rdx is the rest
	0x48, 0x01, 0x07, // add [rdi], rax
	0x48, 0x89, 0xd0, // mov rax, rdx
	0x31, 0xd2, 0xb9, 0xe8, 0x03, 0x00, 0x00, 0x48, 0xf7, 0xf1, // divide rax by a thousand
	0x48, 0x89, 0x47, 0x08, // mov [rdi+8], rax
	0x31, 0xc0, // xor eax, eax
	0xc3, // ret
})

// unpausedCall returns code that makes a system call of two arguments, with the mark that the filter lets through.
func unpausedCall(number byte) []byte {
	markIt := binary.LittleEndian.AppendUint32([]byte{0xba}, syscalls.TrueTimeMark) // mov edx, mark
	return append(markIt,
		0xb8, number, 0, 0, 0, // mov eax, number
		0x0f, 0x05, // syscall
	)
}

// systemCall returns the code of a function that hands its arguments to a system call.
func systemCall(number byte) []byte {
	return []byte{
		0xb8, number, 0, 0, 0, // mov eax, number
		0x0f, 0x05, // syscall
		0xc3, // ret
	}
}

// jump returns the instruction that, at one offset, goes to another.
func jump(from, to int64) []byte {
	const length = 5
	return binary.LittleEndian.AppendUint32([]byte{0xe9}, uint32(to-from-length))
}
