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

// NewPostgres starts a cluster that ends with the test.
func NewPostgres(t testing.TB) *Postgres {
	t.Helper()
	Story(t)
	p := &Postgres{TB: t, bin: postgresPrograms(t), dir: clusterFolder(t)}
	p.Run("initdb", "--no-sync", "--auth=trust", "--username=vet", "--encoding=UTF8", "--locale=C", p.dir+"/data")
	server := p.command("postgres", "-D", p.dir+"/data", "-k", p.dir, "-h", "", "-F")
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

// postgresPrograms returns the folder of PostgreSQL's programs.
func postgresPrograms(t testing.TB) string {
	t.Helper()
	if onPath, err := exec.LookPath("initdb"); err == nil {
		// A link leads to the folder that has the other programs too.
		initdb, _ := filepath.EvalSymlinks(onPath)
		return filepath.Dir(initdb)
	}
	// Debian keeps them off the PATH.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		Missing(t, "PostgreSQL is not installed")
	}
	return filepath.Dir(found[len(found)-1])
}

// clusterFolder makes a folder for a cluster. The path of t.TempDir could be too long for a socket.
func clusterFolder(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "vet-pg-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, OrdinaryUser, OrdinaryUser); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PGHOST=" + p.dir, "PGUSER=vet", "PGDATABASE=postgres"}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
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

// URL returns the URL with which a user connects to a database.
func (p *Postgres) URL(user, database string) string {
	return fmt.Sprintf("postgres://%s@/%s?host=%s", user, database, p.dir)
}

// Socket returns the path on which it listens.
func (p *Postgres) Socket() string { return p.dir + "/.s.PGSQL.5432" }
