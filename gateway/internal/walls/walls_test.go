package walls

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

func explain(e *Explainer, arguments, failure string) string {
	return strings.Join(e.Explain([]byte(arguments), failure), "\n")
}

func TestAWallIsToldOnceAndOnlyWithAFailure(t *testing.T) {
	e := &Explainer{Entry: "db"}
	e.LocalPortClosed("127.0.0.1:5432")
	if got := explain(e, "{}", "") + explain(e, "{}", "failed"); got != "" {
		t.Errorf("after a good call: %s", got)
	}
	e.LocalPortClosed("127.0.0.1:5432")
	e.LocalPortClosed("127.0.0.1:5432")
	const want = "[vet keeps the server from 127.0.0.1:5432 on this machine. If it is needed, ask an admin for: " +
		"vet approve db --grant network=127.0.0.1:5432 --reason TEXT]"
	if got := explain(e, "{}", "ECONNREFUSED"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEachWallHasItsCommand(t *testing.T) {
	madeUp := reports.Launch{Env: map[string]string{"URL": "https://db.internal.test"}}
	secret := reports.Launch{Secrets: []string{"KEY"}}
	held := reports.Permissions{Env: []string{"KEY"}}
	unbound := &Explainer{Entry: "db"}
	unbound.CredentialNotSent("KEY", "a.test:443")
	untrusted := &Explainer{}
	untrusted.HostUnreachable("a.test:443", "x509: certificate signed by unknown authority")
	for want, e := range map[string]*Explainer{
		"vet approve db --set URL=VALUE":        {Entry: "db", Launch: madeUp},
		"--credential KEY=file:PATH":            {Launch: secret, Permissions: held, Unset: []string{"KEY"}},
		"vet approve db --grant env=KEY --":     {Entry: "db", Launch: secret},
		"vet approve db --grant env=KEY@a.test": unbound,
		"ca_file":                               untrusted,
	} {
		if got := explain(e, "{}", "failed"); !strings.Contains(got, want) {
			t.Errorf("want %s, got %s", want, got)
		}
	}
	if got := explain(&Explainer{Launch: secret, Permissions: held}, "{}", "failed"); got != "" {
		t.Errorf("with no wall: %s", got)
	}
}

func granting(folder string, access sandbox.Access) *Explainer {
	return &Explainer{Files: &Files{Mounts: []sandbox.Mount{
		{Host: folder, Path: sandbox.Workspace, Access: access},
		{Host: folder, Path: folder, Access: access},
	}}}
}

func TestFailuresThatAreAboutFolders(t *testing.T) {
	const (
		missing = "ENOENT: no such file or directory"
		outside = "[vet shows the server only the folders that you grant, and %s is in none."
	)
	for _, c := range []struct{ path, failure, want string }{
		{"/usr/src/b/notes.txt", missing, outside + " To grant it, add --folder /usr/src/b]"},
		{"/usr/src/ab", "/usr/src/ab is no repository", outside + " To grant it, add --folder /usr/src/ab]"},
		{"/usr/src/me/.ssh/id", missing, outside + "]"},
		{"/etc/ssl/private", missing, outside + "]"},
		{"/usr/src/a/notes.txt", missing, ""},
		{"/usr/src/b/notes.txt", "the title is too long", ""},
		{"/v1/users", "404 not found", ""},
	} {
		want := strings.ReplaceAll(c.want, "%s", c.path)
		if got := explain(granting("/usr/src/a", sandbox.Writable), `{"a":["`+c.path+`"]}`, c.failure); got != want {
			t.Errorf("%s: got %s", c.path, got)
		}
	}
	got := explain(granting("/usr/src/a", sandbox.ReadOnly), `{"path":"/workspace/x"}`, "EROFS")
	if strings.Count(got, "--folder /usr/src/a without :ro") != 1 {
		t.Errorf("read-only: got %s", got)
	}
	if got := explain(&Explainer{Files: &Files{}}, `{"path":"x"}`, missing); !strings.Contains(got, "--folder PATH") {
		t.Errorf("with no folder: got %s", got)
	}
}

func TestAWorktreeNeedsItsRepository(t *testing.T) {
	top := t.TempDir()
	write := func(file, text string) {
		t.Helper()
		file = filepath.Join(top, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("main/.git/worktrees/topic/commondir", "../..")
	write("main/.git/worktrees/topic/gitdir", top+"/topic/.git")
	for _, worktree := range []string{"topic", "forged"} {
		write(worktree+"/.git", "gitdir: "+top+"/main/.git/worktrees/topic")
	}
	want := fmt.Sprintf("add --folder %s/main/.git]", top)
	if got := explain(granting(top+"/topic", sandbox.Writable), "{}", "fatal"); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
	if got := explain(granting(top+"/forged", sandbox.Writable), "{}", "fatal"); got != "" {
		t.Errorf("a link that the repository does not know: %s", got)
	}
	if got := explain(granting(top, sandbox.Writable), `{"repo":"`+top+`/topic"}`, "fatal"); got != "" {
		t.Errorf("with both granted: %s", got)
	}
}
