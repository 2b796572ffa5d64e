package native

import (
	"fmt"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

const (
	// initName is the argv[0] under which this program becomes a sandbox's init.
	// It says nothing of vet, should a server get to see it.
	initName = "/sbin/init --container"
	// starterName is the argv[0] under which it becomes the command, in a container.
	starterName = "/sbin/init --exec"
)

// A program that can start a sandbox can also be one's init. Branching here
// keeps that true of test binaries, and keeps main's set-up out of the sandbox.
func init() {
	if len(os.Args) == 1 && os.Args[0] == initName && os.Getpid() == 1 {
		runInit()
		os.Exit(0) // the kernel now kills everything else in the sandbox
	}
	if len(os.Args) == 1 && os.Args[0] == starterName && os.Getppid() == 1 {
		runStarter()
		os.Exit(statusNotStarted)
	}
}

// runInit builds the sandbox, then serves the supervisor for as long as that lives.
func runInit() {
	catchAllSignals()
	for _, fd := range []int{configFD, requestFD, statusFD, programFD} {
		unix.CloseOnExec(fd)
	}
	received, err := receiveConfig()
	if err != nil {
		_ = sendReply(fmt.Errorf("read the configuration: %w", err), noFD)
		return
	}
	root, err := buildSandbox(received.Job, received.Mode)
	if err != nil {
		_ = sendReply(err, noFD)
		return
	}
	if sendReply(nil, root) != nil {
		return
	}
	serveRequests(&command{config: received})
}

// catchAllSignals keeps the job from ending init with a signal. Signals are caught rather than ignored, because the
// command would inherit an ignored signal.
func catchAllSignals() { signal.Notify(make(chan os.Signal, 1)) }

// serveRequests returns when the supervisor has hung up.
func serveRequests(c *command) {
	claimed := 0
	for {
		var req request
		if _, err := receive(requestFD, &req); err != nil {
			return
		}
		switch req.Op {
		case opLaunch:
			c.launch()
		case opSocket:
			fd, err := openSocket(req.Network, req.Address)
			_ = sendReply(err, fd)
			if err == nil {
				_ = unix.Close(fd)
			}
		case opClaim:
			claimed++
			_ = sendReply(addAddress(fmt.Sprint("lo:", claimed), req.Address), noFD)
		case opSignal:
			_ = sendReply(sendSignal(int(c.pid.Load()), req), noFD)
		}
	}
}

// buildSandbox sets up init's new namespaces for a job, and returns a descriptor of the new root.
func buildSandbox(job sandbox.Spec, mode box.Mode) (int, error) {
	if err := raiseLoopback(); err != nil {
		return noFD, fmt.Errorf("bring up loopback: %w", err)
	}
	if mode.Notifies() {
		if err := takeAddresses(nil); err != nil {
			return noFD, fmt.Errorf("set up the network: %w", err)
		}
	}
	if err := setHostName(); err != nil {
		return noFD, fmt.Errorf("set the host name: %w", err)
	}
	if job.Relay != "" {
		if err := startRelay(job.Relay); err != nil {
			return noFD, fmt.Errorf("start the relay: %w", err)
		}
	}
	if err := enterRoot(job); err != nil {
		return noFD, err
	}
	if err := becomeUndumpable(); err != nil {
		return noFD, err
	}
	return openRoot()
}

// becomeUndumpable hides init from /proc, and keeps the command out of its memory and descriptors even where both
// have the same user.
func becomeUndumpable() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func openRoot() (int, error) { return unix.Open("/", unix.O_DIRECTORY|unix.O_CLOEXEC, 0) }
