package main

import (
	"strconv"
	"syscall"
)

func call(words []string) error {
	var numbers [4]uintptr
	for i, text := range words {
		number, _ := strconv.Atoi(text)
		numbers[i] = uintptr(number)
	}
	if _, _, errno := syscall.RawSyscall(numbers[0], numbers[1], numbers[2], numbers[3]); errno != 0 {
		return errno
	}
	return nil
}
