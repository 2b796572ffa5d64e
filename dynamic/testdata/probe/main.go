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

// try carries out one attempt, whose first word says what it is.
func try(words []string) error {
	argument := words[len(words)-1]
	switch words[0] {
	case "open":
		_, err := os.Open(argument)
		return err
	case "read":
		content, err := os.ReadFile(argument)
		fmt.Print(string(content))
		return err
	case "list":
		entries, err := os.ReadDir(argument)
		for _, entry := range entries {
			fmt.Print(entry.Name(), " ")
		}
		return err
	case "write":
		return os.WriteFile(argument, []byte("x"), 0o644)
	case "link":
		return os.Symlink(words[1], argument)
	case "hardlink":
		return os.Link(words[1], argument)
	case "mkdir":
		return os.MkdirAll(argument, 0o755)
	case "rename":
		return os.Rename(words[1], argument)
	case "remove":
		return os.RemoveAll(argument)
	case "truncate":
		return os.Truncate(argument, 0)
	case "race":
		race(words[1], argument)
	case "dial":
		_, err := net.DialTimeout(words[1], argument, 20*time.Second)
		return err
	case "interfaces":
		all, _ := net.Interfaces()
		for _, one := range all {
			fmt.Print(one.Name, " ")
		}
	case "env":
		fmt.Print(os.Environ())
	case "syscall":
		return call(words[1:])
	case "eat-memory":
		eatMemory()
	case "fork":
		for range 200 {
			_ = exec.Command(os.Args[0], "sleep").Start()
		}
		time.Sleep(time.Minute)
	case "fill":
		return fill(argument)
	case "flood":
		for range 1 << 20 {
			fmt.Fprintln(os.Stderr, strings.Repeat("x", 1000))
		}
	case "orphan":
		return exec.Command(os.Args[0], "sleep "+argument).Start()
	case "sleep":
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
		time.Sleep(10 * time.Minute)
	}
	return nil
}

// eatMemory holds 200 MiB for a minute.
func eatMemory() {
	var kept []string
	for range 200 {
		kept = append(kept, strings.Repeat("x", 1<<20))
	}
	time.Sleep(time.Minute)
	fmt.Print(len(kept))
}

// fill writes 64 MiB to a folder.
func fill(folder string) error {
	for i := range 64 {
		if err := os.WriteFile(fmt.Sprint(folder, "/", i), make([]byte, 1<<20), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// race writes through a link again and again, while another thread keeps turning that towards a file and away.
func race(link, file string) {
	go func() {
		for {
			for _, target := range []string{link + ".harmless", file} {
				_ = os.Symlink(target, link+".new")
				_ = os.Rename(link+".new", link)
			}
		}
	}()
	for range 2000 {
		_ = os.WriteFile(link, []byte("x"), 0o644)
	}
}
