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
}
