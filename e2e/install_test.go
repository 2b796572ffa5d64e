package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

func TestWhatIsInstalledWorksForAnOrdinaryUserInAnotherFolder(t *testing.T) {
	t.Parallel()
	needPrograms(t, "make", "git", "dpkg-deb")
	u := newUser(t)
	top := filepath.Join(filepath.Dir(bin), "installed")
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = ".."
		cmd.Env = append(os.Environ(),
			"TOP="+top, "OUT="+top+"/dist", "IMAGE=no", "PLATFORMS=linux/"+runtime.GOARCH, "VERSION=1.2.3")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	sh(`make dist; cd "$OUT"; sha256sum --check SHA256SUMS; ` +
		`dpkg-deb --extract vet_1.2.3_*.deb "$TOP/deb"; ` +
		`mkdir "$TOP/tar"; tar -xf vet_1.2.3_*.tar.gz -C "$TOP/tar" --strip-components=1`)
	sh(`git clone --quiet "file://$(git rev-parse --show-toplevel)" "$TOP/clone"; ` +
		`make -C "$TOP/clone" install PREFIX="$TOP/local"; rm -rf "$TOP/clone"`)
	u.contains(sh(`cat "$OUT"/*.cdx.json`), "CycloneDX", "pkg:golang/github.com/anchore/syft")
	u.contains(sh(`"$TOP/deb/usr/bin/vet" --version; cat "$TOP/deb/usr/share/bash-completion/completions/vet"`),
		"vet version 1.2.3", "__start_vet")

	home := top + "/home"
	sh(`mkdir "$TOP/home"; cp -r ` + honestProgram(t) + ` "$TOP/home/tool"`)
	var ordinary *syscall.SysProcAttr
	if os.Geteuid() == 0 {
		must(t, os.Chown(home, testenv.OrdinaryUser, testenv.OrdinaryUser))
		ordinary = asOrdinaryUser()
	}
	for _, folder := range []string{"/deb/usr/bin", "/tar", "/local/bin"} {
		cmd := exec.Command("sh", "-ec", "vet submit ./tool; vet verify tool")
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "PATH=" + top + folder + ":/usr/bin:/bin"}
		cmd.SysProcAttr = ordinary
		if o := u.run(cmd); o.status != 0 {
			t.Errorf("from %s: exit status %d\n%s%s", folder, o.status, o.stdout, o.stderr)
		}
	}
	mustGiveOnlyANewServiceGVisor(t, top+"/deb/usr/bin/vet")
}

// mustGiveOnlyANewServiceGVisor runs services with an installed vet, which has its own runsc beside it.
func mustGiveOnlyANewServiceGVisor(t *testing.T, installed string) {
	const warning = "shares this machine's kernel"
	tool := honestProgram(t)
	fresh := newUser(t)
	fresh.program = installed
	fresh.contains(fresh.vet(0, args("doctor")).stdout, "ok       gvisor")
	service := fresh.serve(0)
	author := service.person("author", "submitter")
	if report := author.submit(tool); report.Sandbox != "gvisor" {
		t.Errorf("a new service used the %s sandbox", report.Sandbox)
	}
	author.vet(2, args("submit --sandbox native "+tool), "shares the host's kernel")
	mustGiveANewSharedGatewayGVisor(service, installed)
	service.stop()
	fresh.lacks(fresh.serve(0).said(), warning)

	used := newUser(t)
	used.program = installed
	used.submit(tool)
	service = used.serve(0)
	used.contains(service.said(), warning)
	if report := service.person("author", "submitter").submit(tool, "--name", "other"); report.Sandbox != "native" {
		t.Errorf("a service that had been used took the %s sandbox", report.Sandbox)
	}
}

// mustGiveANewSharedGatewayGVisor has another machine serve the service's tool to a client.
func mustGiveANewSharedGatewayGVisor(service *served, installed string) {
	const token = "0123456789abcdef"
	machine := service.person("gateway", "reader")
	machine.program = installed
	machine.configureMachine("keys: [" + service.owner.home + "/keys/cosign.pub]\n")
	tokens := machine.TempDir() + "/tokens"
	write(machine.T, tokens, "laptop "+token+"\n")
	gateway := machine.startDaemon("run", "tool", "--listen", "127.0.0.1:0", "--tokens", tokens)
	session := sdkSession(machine.T, overHTTP(gateway.await(`http://\S+\n`), token), nil)
	machine.contains(sdkCall(machine.T, session, "shout", map[string]any{"text": "hello"}), "HELLO")
	must(machine.T, session.Close())
	gateway.stop()
	service.owner.vet(0, args("audit log --format json"), `"sandbox":"gvisor","task":"serve a client"`)
}
