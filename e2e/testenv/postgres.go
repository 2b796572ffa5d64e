package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Postgres is a cluster of a test's own, which listens only on a Unix socket.
type Postgres struct {
	testing.TB
	bin, dir string
}

// NewPostgres starts one that ends with the test.
func NewPostgres(t testing.TB) *Postgres {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off the PATH
	if onPath, err := exec.LookPath("initdb"); err == nil {
		onPath, _ = filepath.EvalSymlinks(onPath) // to the folder that has the others too
		found = append(found, onPath)
	}
	if len(found) == 0 {
		Missing(t, "PostgreSQL is not installed")
	}
	dir, err := os.MkdirTemp("", "vet-pg-") // a short path, for the socket's sake
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, OrdinaryUser, OrdinaryUser)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &Postgres{t, filepath.Dir(found[len(found)-1]), dir}
	p.Run("initdb", "--no-sync", "--auth=trust", "--username=vet", "--encoding=UTF8", "--locale=C", dir+"/data")
	server := p.command("postgres", "-D", dir+"/data", "-k", dir, "-h", "", "-F")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	for tries := 0; p.command("pg_isready").Run() != nil && tries < 600; tries++ {
		time.Sleep(50 * time.Millisecond)
	}
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PGHOST=" + p.dir, "PGUSER=vet", "PGDATABASE=postgres"}
	if os.Geteuid() == 0 { // which PostgreSQL refuses to be
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: OrdinaryUser, Gid: OrdinaryUser}}
	}
	return cmd
}

// Run runs one of PostgreSQL's programs in the cluster's folder, and returns what it printed.
func (p *Postgres) Run(program string, args ...string) string {
	p.Helper()
	out, err := p.command(program, args...).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

// URL names a database, as a user.
func (p *Postgres) URL(user, database string) string {
	return fmt.Sprintf("postgres://%s@/%s?host=%s", user, database, p.dir)
}
