package native

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// runStarter confines this process, and turns it into the command. It returns only if that fails.
// It is called from an init function, during which Go keeps it on the main thread.
func runStarter() {
	unix.CloseOnExec(configFD)
	unix.CloseOnExec(requestFD)
	received, err := receiveConfig()
	if err != nil {
		return
	}
	c := &command{config: received}
	path, findErr := c.findProgram()
	confineErr := c.confineAndReply()
	if err := errors.Join(confineErr, findErr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	err = syscall.Exec(path, c.Job.Command, c.Job.Env)
	fmt.Fprintln(os.Stderr, fmt.Errorf("start %s: %w", path, err))
}

// confineAndReply confines this thread, and sends the supervisor the outcome with the seccomp listener.
//
// sendmsg is recorded, so the confined thread could not hand over its own listener: another thread does. The two
// poll and use no channel, so that the confined one makes no call that would pause it while nobody is listening.
func (c *command) confineAndReply() error {
	var result confinement
	var confined, sent atomic.Bool
	running := make(chan struct{})
	go func() {
		close(running)
		for !confined.Load() {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 50_000}, nil)
		}
		_ = sendReply(result.err, result.listener)
		sent.Store(true)
	}()
	<-running // so the sender is on a thread that was made before the filter
	result.listener, result.err = c.confine()
	confined.Store(true)
	for !sent.Load() {
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	return result.err
}
