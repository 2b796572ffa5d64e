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
	var err error
	switch arguments := os.Args[1:]; {
	case len(arguments) == 1 && arguments[0] == "scan":
		err = files.Scan(context.Background(), os.Stdout)
	case len(arguments) == 1 && arguments[0] == files.ParseCommand:
		err = files.Parse(os.Stdin, os.Stdout)
	case len(arguments) == 3 && arguments[0] == "transpile":
		err = transpile(arguments[1], arguments[2])
	case len(arguments) == 2 && arguments[0] == "spdx":
		err = files.WriteSPDX(arguments[1], os.Stdout)
	case len(arguments) == 1 && arguments[0] == "ready":
		// For vet doctor, to which having started is the answer.
	default:
		err = errors.New("this program is run by vet, inside its sandbox; use: vet scan TARGET")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "vet-scan:", err)
		os.Exit(2)
	}
}
