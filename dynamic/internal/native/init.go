package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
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

// runInit builds the sandbox, then serves the supervisor for as long as it lives.
func runInit() {
	// Caught rather than ignored, because the command would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1))
	for _, fd := range []int{configFD, requestFD, statusFD, programFD} {
		unix.CloseOnExec(fd)
	}
	var cfg config
	root, err := prepare(&cfg)
	if send(requestFD, replyFor(err), root) != nil || err != nil {
		return
	}
	command := &command{config: cfg}
	for claimed := 0; ; {
		var req request
		if _, err := receive(requestFD, &req); err != nil {
			return
		}
		switch req.Op {
		case opLaunch:
			command.launch()
		case opListen:
			fd, err := openSocket(req.Network, req.Address)
			if _ = send(requestFD, replyFor(err), fd); err == nil {
				_ = unix.Close(fd)
			}
		case opClaim:
			claimed++
			_ = send(requestFD, replyFor(claim(fmt.Sprint("lo:", claimed), req.Address)), noFD)
		case opSignal:
			_ = send(requestFD, replyFor(sendSignal(int(command.pid.Load()), req)), noFD)
		}
	}
}

// prepare puts up the walls and returns a descriptor of the new root.
func prepare(cfg *config) (int, error) {
	if err := json.NewDecoder(os.NewFile(configFD, "config")).Decode(cfg); err != nil {
		return noFD, fmt.Errorf("read the configuration: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return noFD, fmt.Errorf("bring up loopback: %w", err)
	}
	if err := errors.Join(unix.Sethostname([]byte(sandbox.Hostname)), unix.Setdomainname(nil)); err != nil {
		return noFD, fmt.Errorf("set the host name: %w", err)
	}
	if cfg.Job.Relay != "" {
		if err := startRelay(cfg.Job.Relay); err != nil {
			return noFD, fmt.Errorf("start the relay: %w", err)
		}
	}
	if err := enterRoot(cfg.Job); err != nil {
		return noFD, err
	}
	// This hides init from /proc and keeps the command out of its memory and descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return noFD, err
	}
	return unix.Open("/", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
}

func raiseLoopback() error {
	return configure("lo", unix.SIOCSIFFLAGS, func(setting *unix.Ifreq) error {
		setting.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
		return nil
	})
}

func claim(alias, address string) error {
	return configure(alias, unix.SIOCSIFADDR, func(setting *unix.Ifreq) error { return setting.SetInet4Addr(net.ParseIP(address).To4()) })
}

func configure(device string, what uint, fill func(*unix.Ifreq) error) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	setting, err := unix.NewIfreq(device)
	if err == nil {
		err = fill(setting)
	}
	if err != nil {
		return err
	}
	return unix.IoctlIfreq(socket, what, setting)
}

// startRelay joins a loopback port to a Unix socket on the host, because
// package managers speak only TCP. The socket itself stays out of the job's sight.
func startRelay(socketPath string) error {
	socket, err := unix.Open(socketPath, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", sandbox.RelayAddress)
	if err != nil {
		return err
	}
	go box.Relay(listener, fdPath(socket))
	return nil
}

func fdPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }
