package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

// checkStore requires that each entry is on record, that each signed one verifies, and that nothing is left over.
// It returns how many entries are signed.
func (u *user) checkStore(submissionsOfEach int) int {
	u.Helper()
	u.checkNothingIsLeft()
	u.vet(0, args("audit verify"))
	var listed struct {
		Entries []struct {
			Name   string
			Signed bool
		}
	}
	must(u.T, json.Unmarshal([]byte(u.vet(0, args("list --format json")).stdout), &listed))
	signed := 0
	for _, entry := range listed.Entries {
		if entry.Signed {
			u.vet(0, []string{"verify", entry.Name})
			signed++
		}
	}
	log := u.vet(0, args("audit log --format json")).stdout
	if recorded := strings.Count(log, `"kind":"approved"`); recorded != signed*submissionsOfEach {
		u.Errorf("%d entries are signed, and %d approvals are on record", signed, recorded)
	}
	return signed
}

// checkNothingIsLeft waits until the user's processes and temporary files are gone, and requires that no mount is left.
func (u *user) checkNothingIsLeft() {
	u.Helper()
	var left []string
	// This is deferred because eventually ends the test when it gives up.
	defer func() {
		if len(left) > 0 {
			u.Errorf("left behind: %q", left)
		}
	}()
	eventually(u, "its processes and files were gone", func() bool {
		left, _ = filepath.Glob(u.home + "/tmp/*")
		left = append(left, testenv.ProcessesWith(u.home)...)
		return len(left) == 0
	})
	if strings.Contains(read(u, "/proc/self/mountinfo"), u.home) {
		u.Error("a mount is left")
	}
}

func TestAKillInAnyPhaseLeavesTheStoreSound(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir := honestProgram(t)
	for i, at := range []struct {
		phase string
		later time.Duration
	}{
		{"", 20 * time.Millisecond},
		{"packing the image", 0},
		{"starting the server", 0},
		{"provoking tools", 0},
		{"scanning its files", 0},
		{"recording the result", 0},
		{"recording the result", 30 * time.Millisecond},
		{"recording the result", 120 * time.Millisecond},
	} {
		cmd := u.command("submit", dir, "--name", fmt.Sprint("killed-", 1000*i))
		progress, _ := cmd.StderrPipe()
		must(t, cmd.Start())
		lines := bufio.NewScanner(progress)
		for !strings.Contains(lines.Text(), at.phase) {
			if !lines.Scan() {
				t.Fatalf("it never came to %q", at.phase)
			}
		}
		time.Sleep(at.later)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		u.checkStore(1)
	}
	u.mustPass(u.submit(dir))
	if u.checkStore(1) == 0 {
		t.Error("the next submission was not signed")
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	needPrograms(t, "unshare", "nsenter", "mount")
	u := newUser(t)
	dir := honestProgram(t)
	// The small disk is in a mount table of its own, which lasts as long as this process.
	holder := exec.Command("unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=4k tmpfs "$0" && echo ready && cat`, u.home)
	keepAlive, _ := holder.StdinPipe()
	ready, _ := holder.StdoutPipe()
	must(t, holder.Start())
	defer func() {
		_ = keepAlive.Close()
		_ = holder.Wait()
	}()
	if line, _ := bufio.NewReader(ready).ReadString('\n'); line != "ready\n" {
		t.Fatal("the disk could not be mounted")
	}
	onDisk := func(size string, arguments ...string) outcome {
		cmd := u.command(arguments...)
		// The shared cache may have files of a user that is not mapped here.
		cmd.Env = append(cmd.Env, "VET_CACHE="+dir+"-cache")
		cmd.Args = slices.Concat([]string{
			"nsenter", "--target", fmt.Sprint(holder.Process.Pid), "--user", "--mount", "--preserve-credentials",
			"sh", "-c", `mount --options-mode ignore -o remount,size=$0 "$VET_HOME" && exec "$@"`, size,
		}, cmd.Args)
		cmd.Path, _ = exec.LookPath("nsenter")
		return u.run(cmd)
	}
	// In turn these are too small for the key, the database, the copy of the source, its layer and the stored image.
	for _, size := range []string{"4k", "64k", "2m", "8m", "30m"} {
		o := onDisk(size, "submit", dir)
		namesTheCause := strings.Contains(o.stderr, "no space left") || strings.Contains(o.stderr, "disk is full")
		if o.status != 2 || !namesTheCause {
			t.Errorf("with %s: exit status %d\n%s%s", size, o.status, o.stdout, o.stderr)
		}
	}
	for _, command := range [][]string{{"audit", "verify"}, {"submit", dir}, {"verify", "tool"}, {"audit", "verify"}} {
		if o := onDisk("500m", command...); o.status != 0 {
			t.Errorf("vet %s, once there is room: exit status %d\n%s%s", command, o.status, o.stdout, o.stderr)
		}
	}
}

func TestTwentySubmissionsAtOnce(t *testing.T) {
	u := newUser(t)
	dir := honestProgram(t)
	var all sync.WaitGroup
	var outcomes [20]outcome
	for i := range outcomes {
		all.Go(func() { outcomes[i] = u.run(u.command("submit", dir, "--format", "json")) })
	}
	all.Wait()
	for _, o := range outcomes {
		if report := u.report(o); report.Verdict != reports.Pass || !report.Signed {
			t.Error(text(report))
		}
	}
	u.checkStore(len(outcomes))
}

func TestPruningTakesOnlyWhatNothingUses(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir := honestProgram(t)
	u.env = append(u.env, "VET_CACHE="+u.home+"/cache")
	write(t, u.home+"/cache/mine/notes", "not vet's")
	u.mustPass(u.submit(dir))
	write(t, dir+"/extra", "another layer")
	u.mustPass(u.submit(dir, "--name", "withdrawn"))
	u.vet(0, args("revoke withdrawn --reason unused"))
	running := connect(t, u.command("run", "tool"))

	u.vet(0, args("prune"), "0 cache folders and 0 image layers")
	u.vet(2, args("prune --older-than soon"), "not a length of time")
	u.vet(0, args("prune --older-than 0s --dry-run"), "WOULD PRUNE", "1 image layer")
	u.vet(0, args("prune --older-than 0s"), "1 image layer")
	u.contains(running.call("shout", `{"text": "still here"}`), "STILL HERE")
	running.leave()
	u.vet(0, args("prune --older-than 0s"), "2 cache folders and 0 image layers")
	if left, _ := filepath.Glob(u.home + "/cache/*/*"); !slices.Equal(left, []string{u.home + "/cache/mine/notes"}) {
		t.Errorf("the cache holds %q", left)
	}
	u.vet(0, args("show withdrawn"), "unused")
	u.vet(1, args("approve withdrawn --reason again"), "submit it again")
	u.contains(connect(t, u.command("run", "tool")).call("shout", `{"text": "again"}`), "AGAIN")
	u.vet(0, args("verify tool"))
}
