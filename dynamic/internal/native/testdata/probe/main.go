// Command probe tries one thing from inside a sandbox and prints what came of it.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	argument := os.Args[len(os.Args)-1]
	var err error
	switch os.Args[1] {
	case "read":
		var content []byte
		content, err = os.ReadFile(argument)
		fmt.Print(string(content))
	case "list":
		var entries []os.DirEntry
		entries, err = os.ReadDir(argument)
		for _, entry := range entries {
			fmt.Print(entry.Name(), " ")
		}
	case "write":
		err = os.WriteFile(argument, []byte("x"), 0o644)
	case "dial":
		_, err = net.DialTimeout(os.Args[2], argument, time.Second)
	case "interfaces":
		all, _ := net.Interfaces()
		for _, one := range all {
			fmt.Print(one.Name, " ")
		}
	case "env":
		fmt.Print(os.Environ())
	case "syscall":
		var numbers [4]uintptr
		for i, text := range os.Args[2:] {
			number, _ := strconv.Atoi(text)
			numbers[i] = uintptr(number)
		}
		if _, _, errno := syscall.RawSyscall(numbers[0], numbers[1], numbers[2], numbers[3]); errno != 0 {
			err = errno
		}
	case "eat-memory":
		var kept []string
		for range 1024 {
			kept = append(kept, strings.Repeat("x", 1<<20))
		}
		time.Sleep(time.Minute)
		fmt.Print(len(kept))
	case "fork":
		for range 200 {
			_ = exec.Command(os.Args[0], "sleep").Start()
		}
		time.Sleep(time.Minute)
	case "fill":
		for i := 0; err == nil && i < 64; i++ {
			err = os.WriteFile(fmt.Sprint(argument, "/", i), make([]byte, 1<<20), 0o644)
		}
	case "flood":
		for range 1 << 20 {
			fmt.Fprintln(os.Stderr, strings.Repeat("x", 1000))
		}
	case "orphan":
		err = exec.Command(os.Args[0], "sleep", argument).Start()
	case "sleep":
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
		time.Sleep(time.Minute)
	}
	if err != nil {
		fmt.Print("error: ", err)
	}
}
