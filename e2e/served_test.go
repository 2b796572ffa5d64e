package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
)

// daemon is a vet that runs until it is stopped.
type daemon struct {
	cmd    *exec.Cmd
	output string
	owner  *user
}

func (u *user) startDaemon(args ...string) *daemon {
	u.Helper()
	d := &daemon{u.command(args...), u.TempDir() + "/output", u}
	out, err := os.Create(d.output)
	must(u.T, err)
	defer out.Close()
	d.cmd.Stdout, d.cmd.Stderr = out, out
	must(u.T, d.cmd.Start())
	u.Cleanup(d.stop)
	return d
}

func (d *daemon) said() string { return read(d.owner.T, d.output) }

// await returns the first thing that it says which fits a pattern.
func (d *daemon) await(pattern string) (found string) {
	d.owner.Helper()
	eventually(d.owner, "it said "+pattern, func() bool {
		said := d.said()
		if found = regexp.MustCompile(pattern).FindString(said); found == "" && strings.HasPrefix(said, "vet: ") && !strings.HasPrefix(said, "vet: serving") {
			d.owner.Fatal(said)
		}
		return found != ""
	})
	return strings.TrimSpace(found)
}

// stop requires a clean shutdown.
func (d *daemon) stop() {
	if d.cmd.ProcessState != nil {
		return
	}
	if _ = d.cmd.Process.Signal(syscall.SIGTERM); d.cmd.Wait() != nil || d.owner.Failed() {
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

func (u *user) configureMachine(text string) {
	file := u.TempDir() + "/config.yaml"
	write(u.T, file, text)
	u.env = append(u.env, "VET_CONFIG="+file)
}

// serve listens on a port, or with 0, on any.
func (u *user) serve(port int) *served {
	u.Helper()
	d := u.startDaemon("serve", "--listen", fmt.Sprint("127.0.0.1:", port))
	return &served{d, strings.TrimPrefix(d.await(`is serving \S+\n`), "is serving ")}
}

// person is someone on another machine, with a token.
func (s *served) person(name, role string) *user {
	token := strings.TrimSpace(s.owner.vet(0, args("token create "+name+" --role "+role)).stdout)
	u := newUser(s.owner.T)
	u.env = []string{"VET_REGISTRY=" + s.url, "VET_TOKEN=" + token}
	return u
}

func freePort(u *user) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(u.T, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
