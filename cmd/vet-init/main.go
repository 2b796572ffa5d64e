// Command vet-init is the first process of every sandbox.
// For the native one vet can be that itself, but takes several times as long to start.
package main

import (
	"fmt"
	"os"

	"vet.invalid/vet/dynamic/boot"
)

func main() {
	if err := boot.Run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "vet-init:", err)
		os.Exit(2)
	}
}
