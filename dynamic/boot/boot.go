// Package boot is all that vet does as the first process of a sandbox. It is for vet-init alone.
package boot

import (
	"errors"
	"net"
	"os"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/gvisor/stage"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
	"vet.invalid/vet/dynamic/internal/native" // whose init takes over before main, in the native sandbox
	"vet.invalid/vet/dynamic/internal/wasm/wasi"
)

// Run plays the part that its arguments name.
func Run(args []string) error {
	switch part := append(args, "")[0]; {
	case part == "stdin":
		return agent.Serve(os.Stdin, native.InPlace{})
	case part == "socket" && len(args) == 2:
		conn, err := net.Dial("unix", args[1])
		if err != nil {
			return err
		}
		return agent.Serve(conn, native.InPlace{})
	case part == "stage":
		return stage.Run(args[1:])
	case part == "machine":
		return guest.Run()
	case part == "wasm" && len(args) == 2:
		return agent.Serve(os.Stdin, wasi.Maker{CompiledDir: args[1]})
	}
	return errors.New("this program is run by vet, inside its sandbox")
}
