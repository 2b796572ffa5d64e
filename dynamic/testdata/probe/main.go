// Command probe tries things from inside a sandbox, one for each argument, and prints what came of each.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

func main() {
	for _, attempt := range os.Args[1:] {
		if err := try(strings.Fields(attempt)); err != nil {
			fmt.Print("error: ", strings.ToLower(err.Error()), "\f")
		} else {
			fmt.Print("ok\f")
		}
	}
}

func try(words []string) (err error) {
	argument := words[len(words)-1]
	switch words[0] {
	case "open":
		_, err = os.Open(argument)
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
	case "link":
		err = os.Symlink(words[1], argument)
	case "dial":
		_, err = net.DialTimeout(words[1], argument, time.Second)
	case "interfaces":
		all, _ := net.Interfaces()
		for _, one := range all {
			fmt.Print(one.Name, " ")
		}
	case "env":
		fmt.Print(os.Environ())
	case "syscall":
		err = call(words[1:])
	case "eat-memory":
		var kept []string
		for range 200 {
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
		err = exec.Command(os.Args[0], "sleep "+argument).Start()
	case "sleep":
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
		time.Sleep(10 * time.Minute)
	}
	return err
}
