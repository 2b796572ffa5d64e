package fetch

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func git(t *testing.T, dir string, arguments ...string) string {
	t.Helper()
	options := []string{"-C", dir, "-c", "user.name=Ann", "-c", "user.email=ann@example.test"}
	out, err := exec.Command("git", append(options, arguments...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", arguments, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, repository string, files pintest.Files) string {
	t.Helper()
	pintest.Write(t, repository, files)
	git(t, repository, "add", ".")
	git(t, repository, "commit", "-m", "Change the server")
	return git(t, repository, "rev-parse", "HEAD")
}

func TestGitUnpacksAFolderOfACommitVerbatim(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	const attributes = "main.js export-ignore\n"
	repository := t.TempDir()
	git(t, repository, "init")
	first := commit(t, repository, pintest.Files{"README": "", "src/main.js": "1", "src/.gitattributes": attributes})
	second := commit(t, repository, pintest.Files{"src/main.js": "2"})
	url := "file://" + repository

	tests := []struct{ ref, wantCommit, wantMain string }{
		{"", second, "2"},
		{first[:8], first, "1"},
	}
	for _, test := range tests {
		dir := t.TempDir()
		got, err := Git(t.Context(), url, test.ref, "src", t.TempDir(), dir)
		pintest.Must(t, err)
		pintest.Equal(t, "commit", got, test.wantCommit)
		want := pintest.Files{"main.js": test.wantMain, ".gitattributes": attributes}
		pintest.Equal(t, "files", pintest.Read(t, dir), want)
	}

	_, err := Git(t.Context(), url, "unknown", "", t.TempDir(), t.TempDir())
	pintest.Fails(t, "an unknown branch", err, "next: check the URL and the branch")
	_, err = Git(t.Context(), url, "", "lib", t.TempDir(), t.TempDir())
	pintest.Fails(t, "an unknown folder", err, "commit "+second[:12]+` has no folder "lib"`)
}
