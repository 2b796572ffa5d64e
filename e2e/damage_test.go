package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// add stores a made-up server with a verdict in the user's registry, and returns its layer's file.
func (u *user) add(name string, verdict reports.Verdict) (layer string) {
	u.Helper()
	r, err := registry.Open(u.Context(), u.home, "sam", registry.Storage{})
	must(u.T, err)
	submission := testenv.Submission(u, name, "1.0")
	_, err = r.Add(u.Context(), submission, testenv.Verdict(verdict))
	must(u.T, err)
	must(u.T, r.Close())
	manifest, err := submission.Image.Manifest()
	must(u.T, err)
	return u.home + "/oci/blobs/sha256/" + manifest.Layers[0].Digest.Hex
}

func parallelUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	return newUser(t)
}

func (u *user) overwrite(file, content string) {
	u.Helper()
	must(u.T, os.Remove(file))
	write(u.T, file, content)
}

func TestAnOldCopyOfTheDatabaseIsRefused(t *testing.T) {
	u := parallelUser(t)
	u.add("notes", reports.Pass)
	old := read(t, u.home+"/registry.db")
	u.vet(0, args("revoke notes --reason leaks"))
	u.overwrite(u.home+"/registry.db", old)
	for _, command := range []string{
		"verify notes", "run notes", "audit checkpoint", "approve notes --reason x", "backup " + t.TempDir() +
			"/backup",
	} {
		u.vet(1, args(command), "truncated", "vet audit recover")
	}
	u.vet(0, args("list"), "may be out of date")
	u.vet(0, args("audit recover --reason lost"), "RECOVERED")
	u.vet(0, args("audit log"), "log-recovered")
	u.vet(0, args("revoke notes --reason again"))

	u.overwrite(u.home+"/registry.db", old)
	must(t, os.Remove(u.home+"/audit.checkpoint"))
	u.vet(0, args("verify notes")) // it is a copy with no checkpoint
}

func TestAnOldCopyOfTheWholeFolderIsToldByACheckpointElsewhere(t *testing.T) {
	u := parallelUser(t)
	u.add("notes", reports.Pass)
	checkpoint := t.TempDir() + "/checkpoint"
	u.configureMachine("checkpoint: " + checkpoint)
	u.vet(1, args("verify notes"), "vet audit checkpoint > "+checkpoint)
	write(t, checkpoint, u.vet(0, args("audit checkpoint")).stdout)
	u.vet(0, args("verify notes"))
	old := t.TempDir() + "/home"
	must(t, os.CopyFS(old, os.DirFS(u.home)))
	u.vet(0, args("revoke notes --reason leaks"))
	u.home = old
	u.vet(1, args("verify notes"), "truncated", checkpoint)
}

func TestTheIndexIsRebuiltFromTheLog(t *testing.T) {
	u := parallelUser(t)
	u.add("notes", reports.Review)
	u.add("wiki", reports.Pass)
	u.add("mail", reports.Pass)
	u.add("chat", reports.Review)
	u.vet(0, args("waive notes needs-network --reason known"))
	u.vet(0, args("approve notes --drop tool=share --reason fine"))
	u.vet(0, args("revoke mail --reason leaks"))
	write(t, u.home+"/policy.yaml", "approvers: 2\n")
	u.vet(3, args("approve chat --reason first"))
	answers := func() string {
		var all strings.Builder
		for _, command := range []string{
			"list", "list --package library-3", "list search", "show notes", "show chat", "verify notes", "verify mail",
		} {
			o := u.run(u.command(args(command + " --format json")...))
			all.WriteString(o.stdout)
		}
		return all.String()
	}
	want := answers()
	for _, edit := range []string{
		"DELETE FROM entries; DELETE FROM packages; DELETE FROM name_keys; DELETE FROM waivers; DELETE FROM " +
			"endorsements",
		"UPDATE entries SET status = 'approved', owner = 'eve', version = '9', name = name || '2'",
		"UPDATE entries SET report = (SELECT report FROM entries WHERE id = 2), image = (SELECT max(image) FROM " +
			"entries)",
		"DELETE FROM packages WHERE entry = 1",
	} {
		u.sql(edit)
		if got := answers(); withoutTimes(got) != withoutTimes(want) {
			t.Fatalf("after %s:\n%s", edit, firstDifference(got, want))
		}
	}
	u.vet(0, args("audit verify"))
}

// withoutTimes drops the lines with the times of rows. One that is rebuilt has its record's, which can be a second off.
func withoutTimes(answers string) string {
	var kept strings.Builder
	for line := range strings.Lines(answers) {
		if !strings.Contains(line, `_at":`) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func firstDifference(got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-200)
	return "got " + got[from:min(len(got), same+200)] + "\nwant " + want[from:min(len(want), same+200)]
}

func TestDamageIsNamed(t *testing.T) {
	u := parallelUser(t)
	layer := u.add("notes", reports.Pass)
	u.overwrite(layer, "changed")
	u.vet(2, args("backup "+t.TempDir()+"/backup"), "notes@sha256:", "has been changed")
	u.vet(2, args("doctor"), "FAILED   registry", "has been changed")
	u.vet(0, args("revoke notes --reason damaged"))

	u.overwrite(u.home+"/registry.db", "")
	u.vet(2, args("list"), "registry.db", "next:")
	u.vet(2, args("doctor"), "FAILED   registry")
}

func TestADamagedReportDoesNotBarItsName(t *testing.T) {
	u := nodeUser(t)
	u.mustPass(u.submit(honestExample))
	for _, file := range filesWith(t, u.home+"/oci", `{"schema":"vet.report/v1"`) {
		u.overwrite(file, "{")
	}
	u.vet(2, args("show notes"), "next:")
	u.vet(3, args("submit "+honestExample), "could not be compared")
	u.vet(0, args("approve notes --reason again"))
	u.vet(0, args("verify notes"))
}

func TestPruneTakesABlobThatNothingNames(t *testing.T) {
	u := parallelUser(t)
	u.add("notes", reports.Pass)
	orphan := u.home + "/oci/blobs/sha256/" + strings.Repeat("0", 64)
	write(t, orphan, "left behind")
	must(t, os.Chtimes(orphan, longAgo, longAgo))
	u.vet(0, args("prune"))
	if _, err := os.Stat(orphan); err == nil {
		t.Error("it is still there")
	}
	u.vet(0, args("verify notes"))
}

var longAgo = time.Unix(1_000_000_000, 0)

// onSmallDisk moves the user's state folder to a file system of its own, of eight megabytes.
func (u *user) onSmallDisk() {
	u.Helper()
	if err := syscall.Mount("tmpfs", u.home, "tmpfs", 0, "size=8m,mode=700"); err != nil {
		u.Skip("it takes root to mount a small disk: ", err)
	}
	u.Cleanup(func() { _ = syscall.Unmount(u.home, syscall.MNT_DETACH) })
}

func TestAServerIsRevokedOnAFullDisk(t *testing.T) {
	u := parallelUser(t)
	u.onSmallDisk()
	u.add("notes", reports.Pass)
	if err := os.WriteFile(filepath.Join(u.home, "filler"), make([]byte, 8<<20), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	u.vet(0, args("revoke notes --reason leaks"), "REVOKED")
	u.vet(1, args("verify notes"), "leaks")
}

func TestAReadOnlyHomeCanBeRead(t *testing.T) {
	u := parallelUser(t)
	u.onSmallDisk()
	u.add("notes", reports.Pass)
	must(t, syscall.Mount("", u.home, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	u.vet(0, args("list"), "notes")
	u.vet(0, args("verify notes"))
	u.vet(0, args("backup "+t.TempDir()+"/backup"), "SAVED")
	u.vet(2, args("revoke notes --reason leaks"), "read-only")
}
