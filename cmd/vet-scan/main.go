// Command vet-scan does the work of vet that parses a submission's files. vet
// starts it inside the sandbox; it is not meant to be run by hand.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"vet.invalid/vet/scanners/files"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "vet-scan:", err)
		os.Exit(2)
	}
}

func run(arguments []string) error {
	switch {
	case len(arguments) == 1 && arguments[0] == "scan":
		return files.Scan(context.Background(), os.Stdout)
	case len(arguments) == 1 && arguments[0] == files.ParseCommand:
		return files.Parse(os.Stdin, os.Stdout)
	case len(arguments) == 3 && arguments[0] == "transpile":
		return transpile(arguments[1], arguments[2])
	case len(arguments) == 2 && arguments[0] == "spdx":
		return files.WriteSPDX(arguments[1], os.Stdout)
	case len(arguments) == 1 && arguments[0] == "ready":
		return nil // vet doctor asks only whether this program can start
	}
	return errors.New("this program is run by vet, inside its sandbox; use: vet scan TARGET")
}
