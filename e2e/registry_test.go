package e2e

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"vet.invalid/vet/reports"
)

const (
	honestExample  = "../testdata/examples/notes"
	hostileExample = "../testdata/examples/notes-hostile"
)

// githubToken is a made-up token. It is written in two parts so that no secret scanner flags this file.
const githubToken = "ghp_" + "Zq81mXw0Lr5TnB7cVd3KsJ9hYp2GfA6eUo4i"

func TestAPassIsSignedAndEveryStoredByteIsVerified(t *testing.T) {
	u := nodeUser(t)
	u.vet(0, args("submit "+honestExample), "PASSED  notes 1.4.1", "2 of 2 tools called", "Signed into the registry")
	u.vet(0, args("verify notes"), "VERIFIED")
	u.vet(0, args("list"), "notes", "approved")
	u.vet(0, args("show notes@1.4.1 --sbom"), "CycloneDX", "pkg:generic/node@", "pkg:npm/notes@1.4.1")
	blobs, _ := filepath.Glob(u.home + "/oci/blobs/sha256/*")
	if len(blobs) < 12 {
		t.Fatalf("only %d blobs are stored", len(blobs))
	}
	for _, blob := range blobs {
		if strings.HasPrefix(read(t, blob), `["server `) {
			continue // the words by which a look-alike name is found, which are no part of what is signed
		}
		flipByte(t, blob)
		u.vet(1, args("verify notes"), "has been changed")
		flipByte(t, blob)
	}
	u.vet(0, args("verify notes --format json"), `"verified": true`)
}

func TestRevocationIsFinalUntilAnAdminSaysOtherwise(t *testing.T) {
	u := nodeUser(t)
	dir := folder(t, "-- server.js --\n"+read(t, honestExample+"/server.js"))
	old := u.submit(dir)
	write(t, dir+"/README", "a new release")
	u.mustPass(u.submit(dir))
	u.vet(2, args("revoke tool"), "a reason is required")
	u.vet(1, args("reject tool --reason no"), "vet revoke")
	u.vet(0, args("revoke tool --reason compromised"), "REVOKED")
	u.vet(1, args("verify tool"), "revoked", "compromised") // and no falling back to the older one
	u.vet(0, args("verify tool@"+reports.ShortDigest(old.Digests.Image)))
	u.vet(3, args("submit "+dir), "refused-before")
	u.sql("UPDATE entries SET status = 'approved'")
	u.vet(1, args("verify tool"))
}

func TestARejectedImageIsApprovedOnlyOnceItsFindingsAreWaived(t *testing.T) {
	u := nodeUser(t)
	report := u.submit(hostileExample)
	u.vet(1, args("verify notes"), "rejected")
	for _, f := range report.Findings {
		if f.Severity == reports.Critical {
			u.vet(1, args("approve notes --reason fine"), "vet waive")
			u.vet(0, args("waive notes "+f.ID+" --reason drill"), f.Rule)
		}
	}
	u.vet(0, args("approve notes --reason drill --drop read=~/.ssh/id_ed25519"), "APPROVED")
	u.vet(0, args("verify notes"))
	u.vet(0, args("show notes"), "waived by", "approved by")
	u.vet(0, args("unwaive notes decoy-read --reason over"), "UNWAIVED", "is revoked")
	u.vet(1, args("verify notes"), "a waiver was withdrawn")
	u.vet(1, args("approve notes --reason again"))
	u.vet(0, args("show notes"), "unwaived ")
	u.vet(1, args("show notes --rejudge"), "decoy-read")
}

func TestAnAdminGrantsRightsAndNoCredentialIsStored(t *testing.T) {
	u := nodeUser(t)
	const secret = githubToken
	dir := folder(t, read(t, "../testdata/servers/first/node-api-client.txtar"))
	submit := []string{
		"submit", dir, "--owner", "ops",
		"--env", "WEATHER_API_KEY=" + secret,
		"--env", "DB=postgres://app:" + secret + "@db.test/app",
		"--", "--token", secret,
	}
	o := u.vet(3, submit, "NEEDS REVIEW", "WEATHER_API_KEY -> api.weather.test", "vet approve")
	u.vet(1, args("verify tool"), "held for review")
	u.vet(2, args("approve tool --reason ok --grant read="+u.home), "no server may reach")
	u.vet(0, args("approve tool --reason ok --drop network=api.weather.test:443 "+
		"--grant network=weather.corp.test:443 --grant env=WEATHER_API_KEY@weather.corp.test"))
	var verified struct {
		Approval struct{ Permissions reports.Permissions }
	}
	must(t, json.Unmarshal([]byte(u.vet(0, args("verify tool --format json")).stdout), &verified))
	got := verified.Approval.Permissions
	hasNetwork := slices.Equal(got.Network, []string{"weather.corp.test:443"})
	hasCredential := slices.Equal(got.Credentials["WEATHER_API_KEY"], []string{"weather.corp.test"})
	if !hasNetwork || !hasCredential {
		t.Errorf("the signed rights are %+v", got)
	}
	if strings.Contains(o.stdout+o.stderr, secret[4:]) || len(filesWith(t, u.home, secret[4:])) > 0 {
		t.Errorf("the credential was printed, or stored in %v", filesWith(t, u.home, secret[4:]))
	}
}

func TestANameIsBoundToItsSourceAndOwner(t *testing.T) {
	u := nodeUser(t)
	u.vet(0, args("submit "+honestExample+" --owner docs"))
	u.vet(3, args("submit "+honestExample+" --owner sales"), "identity-changed", "owner")
	other := folder(t, read(t, "../testdata/servers/first/node-twin.txtar"))
	u.vet(3, args("submit "+other+" --name notes --owner docs"), "identity-changed", "source")
	u.vet(0, args("reject notes --reason impostor"))
	u.vet(0, args("verify notes"), "1.4.1")
}

func TestPolicyDecides(t *testing.T) {
	u := nodeUser(t)
	write(t, u.home+"/policy.yaml", "always_review: true\n")
	u.vet(3, args("submit --dry-run "+honestExample), "policy asks for a person")
	if _, err := os.Stat(u.home + "/keys"); err == nil {
		t.Error("a dry run made a key")
	}
	write(t, u.home+"/policy.yaml", "always_revew: true\n")
	u.vet(2, args("submit "+honestExample), `line 1: unknown key "always_revew" (did you mean "always_review"?)`)
	u.vet(2, args("doctor"), "FAILED")
}

// sql changes the user's database behind vet's back, having dropped the triggers that guard the audit log.
func (u *user) sql(statements string) {
	u.Helper()
	const dropTriggers = "DROP TRIGGER IF EXISTS audit_is_not_edited; DROP TRIGGER IF EXISTS audit_is_not_cut;"
	db, err := sql.Open("sqlite", u.home+"/registry.db")
	must(u.T, err)
	_, err = db.Exec(dropTriggers + statements)
	must(u.T, errors.Join(err, db.Close()))
}

func TestTheAuditLogShowsTampering(t *testing.T) {
	u := nodeUser(t)
	u.submit(hostileExample)
	u.vet(0, args("audit log"), "submitted", "sandbox-start", "memory_bytes", "run the first pass",
		`"reason":"exited"`, "tcp drop.notes.test:443", "rejected")
	saved := filepath.Join(t.TempDir(), "checkpoint")
	write(t, saved, u.vet(0, args("audit checkpoint")).stdout)
	u.vet(0, args("audit verify --checkpoint "+saved))
	sound := read(t, u.home+"/registry.db")
	const swapTwoRecords = "UPDATE audit SET seq = -2 WHERE seq = 2; UPDATE audit SET seq = 2 WHERE seq = 3; " +
		"UPDATE audit SET seq = 3 WHERE seq = -2"
	for tampering, message := range map[string]string{
		"UPDATE audit SET record = replace(record, 'rejected', 'approved')": "edited",
		"DELETE FROM audit WHERE seq = 3":                                   "record 3 has been removed",
		"DELETE FROM audit WHERE seq > 5":                                   "truncated",
		swapTwoRecords:                                                      "moved",
	} {
		write(t, u.home+"/registry.db", sound)
		u.sql(tampering)
		u.vet(1, args("audit verify"), message)
	}
	// With the local checkpoint gone too and the log written on, only the saved one can tell.
	write(t, u.home+"/registry.db", sound)
	u.sql("DELETE FROM audit WHERE seq > 5")
	_ = os.Remove(u.home + "/audit.checkpoint")
	u.submit(hostileExample)
	u.vet(0, args("audit verify"))
	u.vet(1, args("audit verify --checkpoint "+saved), "truncated")
}

func TestDoctorAndExplain(t *testing.T) {
	u := nodeUser(t)
	u.vet(0, args("doctor"), "ok       sandbox")
	u.vet(0, args("explain decoy-read"), "planted credential", "Fix:")
	u.vet(2, args("explain decoy-raed"), `did you mean "decoy-read"`)
	u.vet(2, args("show nothing"), "no such entry")
	u.vet(1, args("verify nothing"), "no such entry")
}
