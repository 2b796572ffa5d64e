// Package boot is all that vet does as the first process of a sandbox. It is for vet-init alone.
package boot

import (
	"errors"
	"net"
	"os"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/gvisor/stage"
	"vet.invalid/vet/dynamic/internal/microvm/guest"
	"vet.invalid/vet/dynamic/internal/native"
	"vet.invalid/vet/dynamic/internal/wasm/wasi"
)

// Run plays the role that its first argument names. The native sandbox has no role here: for that one, the init
// function of package native takes over before main.
func Run(args []string) error {
	var role string
	if len(args) > 0 {
		role = args[0]
	}
	switch {
	case role == "stdin": // the agent under gVisor
		conn, err := net.FileConn(os.Stdin) // a read of the file itself would keep a thread, and the only processor
		if err != nil {
			return err
		}
		return agent.Serve(conn, native.InPlace{})
	case role == "socket" && len(args) == 2: // the agent under Docker
		conn, err := net.Dial("unix", args[1])
		if err != nil {
			return err
		}
		return agent.Serve(conn, native.InPlace{})
	case role == "network": // the step before the agent, in a container that holds a server
		return native.SetUpNetwork(args[1:])
	case role == "stage": // the step before runsc
		return stage.Run(args[1:])
	case role == "machine": // a microVM's first process
		return guest.Run()
	case role == "wasm" && len(args) == 2: // the process that holds a WebAssembly module
		return agent.Serve(os.Stdin, wasi.Maker{CompiledDir: args[1]})
	}
	return errors.New("this program is run by vet, inside its sandbox")
}
