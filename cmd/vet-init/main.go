// Command vet-init is the first process of a sandbox. vet can be that itself, but takes several times as long to start.
package main

import (
	"fmt"
	"os"

	_ "vet.invalid/vet/dynamic/boot" // which takes over before main, inside a sandbox
)

func main() {
	fmt.Fprintln(os.Stderr, "vet-init: this program is run by vet, inside its sandbox")
	os.Exit(2)
}
