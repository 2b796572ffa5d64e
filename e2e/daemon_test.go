package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// daemon is a vet that runs until it is stopped.
type daemon struct {
	cmd    *exec.Cmd
	output string // the file that holds its stdout and stderr
	owner  *user
}

func (u *user) startDaemon(args ...string) *daemon {
	u.Helper()
	d := &daemon{cmd: u.command(args...), output: u.TempDir() + "/output", owner: u}
	out, err := os.Create(d.output)
	must(u.T, err)
	defer out.Close()
	d.cmd.Stdout = out
	d.cmd.Stderr = out
	must(u.T, d.cmd.Start())
	u.Cleanup(d.stop)
	return d
}

// said returns all that it has printed.
func (d *daemon) said() string { return read(d.owner.T, d.output) }

// await waits for the first output that fits a pattern, and returns it. It gives up if vet printed an error instead.
func (d *daemon) await(pattern string) string {
	d.owner.Helper()
	wanted := regexp.MustCompile(pattern)
	var found string
	eventually(d.owner, "it said "+pattern, func() bool {
		said := d.said()
		found = wanted.FindString(said)
		isNote := strings.HasPrefix(said, "vet: serving") ||
			strings.HasPrefix(said, "vet: the database had been edited")
		isError := strings.HasPrefix(said, "vet: ") && !isNote
		if found == "" && isError {
			d.owner.Fatal(said)
		}
		return found != ""
	})
	return strings.TrimSpace(found)
}

// stop requires a clean shutdown. If the test has failed, it also shows the end of the output.
func (d *daemon) stop() {
	if d.cmd.ProcessState != nil {
		return
	}
	_ = d.cmd.Process.Signal(syscall.SIGTERM)
	if err := d.cmd.Wait(); err != nil || d.owner.Failed() {
		d.owner.Errorf("vet %s ended with %v:\n%s", d.cmd.Args[1], d.cmd.ProcessState, lastLines(d.said(), 15))
	}
}

func (d *daemon) kill() {
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait()
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// served is a user's registry as a service.
type served struct {
	*daemon
	url string
}

// configureMachine gives the user's later commands a configuration file.
func (u *user) configureMachine(text string) {
	file := u.TempDir() + "/config.yaml"
	write(u.T, file, text)
	u.env = append(u.env, "VET_CONFIG="+file)
}

// serve starts vet serve on a port of loopback, or on any free one if port is 0.
func (u *user) serve(port int) *served {
	u.Helper()
	d := u.startDaemon("serve", "--listen", fmt.Sprint("127.0.0.1:", port))
	url := strings.TrimPrefix(d.await(`is serving \S+\n`), "is serving ")
	return &served{daemon: d, url: url}
}

// person returns a user on another machine, who has a token of the service with a role.
func (s *served) person(name, role string) *user {
	token := strings.TrimSpace(s.owner.vet(0, args("token create "+name+" --role "+role)).stdout)
	u := newUser(s.owner.T)
	u.env = []string{"VET_REGISTRY=" + s.url, "VET_TOKEN=" + token}
	return u
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
