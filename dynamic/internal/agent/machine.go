package agent

import (
	"errors"
	"io"
	"os/exec"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// Machine is a container, a virtual machine or a process, with an agent in it.
type Machine struct {
	Conn io.ReadWriteCloser
	// Spec is the job as it is to be run behind the wall.
	Spec sandbox.Spec
	// Disk are the host folders that the job writes to, and Prefilled is what they hold that is not its doing.
	Disk      []sandbox.Mount
	Prefilled int64
	// OverMemory is set where nothing outside the machine bounds its memory.
	OverMemory func() bool
	Patience   time.Duration // for any one answer
	// Log returns what the machine itself has printed.
	Log func() string
	// Remove destroys it, and returns when nothing is left.
	Remove func()
}

// Spawn starts a process whose input leads to the agent. cleanUp is called once it is gone, or has failed to start.
// That is a socket, since under gVisor a server could open a pipe again through /proc.
func (m *Machine) Spawn(cmd *exec.Cmd, cleanUp func()) error {
	ours, theirs, err := box.SocketPair()
	if err != nil {
		cleanUp()
		return err
	}
	defer theirs.Close()
	var log box.Tail
	m.Conn, m.Log = ours, log.String
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = theirs, &log, &log, []string{}
	gone, err := box.StartTied(cmd)
	if err != nil {
		cleanUp()
		return errors.Join(err, ours.Close())
	}
	m.Remove = func() {
		_ = cmd.Process.Kill()
		<-gone
		cleanUp()
	}
	return nil
}

// WithLog adds a machine's last words to an error.
func WithLog(err error, log string) error { return errors.New(err.Error() + safetext.Quote(log, 4)) }
