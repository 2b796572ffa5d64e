package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhichPoliciesAreRefused(t *testing.T) {
	for policy, want := range map[Policy]string{
		{}:                                "<nil>",
		{Use: GVisor, Minimum: OwnKernel}: "<nil>",
		{Use: Native, Minimum: OwnKernel}: "which minimum forbids",
		{Use: Wasm}:                       "runs only .wasm files",
		{Use: "chroot"}:                   `there is no sandbox "chroot"`,
		{Minimum: "strong"}:               `"strong" is neither`,
	} {
		if got := fmt.Sprint(policy.Check()); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", policy, got, want)
		}
	}
}

func TestOnlyAModuleRunsInTheWasmSandbox(t *testing.T) {
	for _, c := range []struct{ runtime, asked, want string }{
		{"node", "", ""},
		{"node", Docker, Docker},
		{"node", Wasm, "refused"},
		{Wasm, Auto, Wasm},
		{Wasm, Native, "refused"},
	} {
		got, err := Program{Runtime: c.runtime}.SandboxFor(c.asked)
		if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.runtime, c.asked, got, c.want)
		}
	}
}

func TestGVisorTakesAMicroVMsPlaceWhereFoldersAreNeeded(t *testing.T) {
	for _, c := range []struct{ use, asked, want string }{
		{MicroVM, "", GVisor},
		{Auto, MicroVM, GVisor},
		{MicroVM, Docker, Docker},
		{Native, "", Native},
	} {
		if got := (Policy{Use: c.use}).KindWithFolders(c.asked); got != c.want {
			t.Errorf("use %s, asked %q: got %q", c.use, c.asked, got)
		}
	}
}

func TestWhichPoliciesMayShareTheKernel(t *testing.T) {
	for policy, want := range map[Policy]bool{
		{Use: Auto}:                           true,
		{Use: Auto, Minimum: OwnKernel}:       false,
		{Use: GVisor}:                         false,
		{Use: Docker}:                         true,
		{Use: Docker, DockerRuntime: "runc"}:  true,
		{Use: Docker, DockerRuntime: "crun"}:  true,
		{Use: Docker, DockerRuntime: "runsc"}: false,
	} {
		if got := policy.MayShareKernel(); got != want {
			t.Errorf("%+v: got %t", policy, got)
		}
	}
}

func TestHowAnEndingReads(t *testing.T) {
	for ending, want := range map[Ending]string{
		{Reason: Exited, Status: 3}: "exited with status 3, false",
		{Reason: MemoryLimit}:       "was stopped at the memory limit, true",
		{Reason: Broken}:            "was cut off, false",
	} {
		if got := fmt.Sprint(ending, ", ", ending.HitLimit()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnImageCannotMoveTheHomeOrTheAuthorities(t *testing.T) {
	program := Program{ImageEnv: []string{"HOME=/root", "SSL_CERT_FILE=/own.pem", "LANG=de", "TERM=dumb"}}
	env := program.Environment(map[string]string{"TERM": "vt100"})
	for _, want := range []string{"HOME=" + Home, "SSL_CERT_FILE=" + caBundle, "LANG=de", "TERM=vt100"} {
		if !slices.Contains(env, want) {
			t.Errorf("%s is not among %q", want, env)
		}
	}
}

func TestOwnFilesAndSourceLeaveOutWhatIsNotTheServers(t *testing.T) {
	program := Program{App: t.TempDir(), Own: []string{".", "a.js", "node_modules/own", "absent"}}
	for name := range strings.FieldsSeq("a.js a.pyc a.test.js notes.txt node_modules/own/b.js node_modules/zod/c.js") {
		file := filepath.Join(program.App, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"a.js", "a.test.js", "notes.txt", "node_modules/own/b.js"}
	if got := slices.Collect(program.OwnFiles()); !slices.Equal(got, want) {
		t.Errorf("its files are %q, want %q", got, want)
	}
	var source []string
	for name, text := range program.OwnSource() {
		source = append(source, name+": "+text)
	}
	if want := []string{"a.js: text", "node_modules/own/b.js: text"}; !slices.Equal(source, want) {
		t.Errorf("its source is %q, want %q", source, want)
	}
	if outside := program.ReadText("../" + filepath.Base(program.App) + "/a.js"); outside != "" {
		t.Errorf("a path through its parent gave %q", outside)
	}
}
