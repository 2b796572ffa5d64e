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

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

const honestExample, hostileExample = "../testdata/examples/notes", "../testdata/examples/notes-hostile"

func args(line string) []string { return strings.Fields(line) }

func nodeUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	testenv.NeedPrograms(t, "node", "npm")
	return newUser(t)
}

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
		flipByte(t, blob)
		u.vet(1, args("verify notes"), "has been changed")
		flipByte(t, blob)
	}
	u.vet(0, args("verify notes --format json"), `"verified": true`)
}

func flipByte(t *testing.T, path string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	b := make([]byte, 1)
	if _, err = file.ReadAt(b, 20); err == nil {
		_, err = file.WriteAt([]byte{b[0] ^ 1}, 20)
	}
	if err != nil {
		t.Fatal(err)
	}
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
	u.sql("UPDATE waivers SET expires = 1")
	u.vet(1, args("approve notes --reason again"))
	u.vet(1, args("show notes --rejudge"), "decoy-read")
}

func TestAnAdminGrantsRightsAndNoCredentialIsStored(t *testing.T) {
	u := nodeUser(t)
	const secret = "ghp_" + "Zq81mXw0Lr5TnB7cVd3KsJ9hYp2GfA6eUo4i"
	dir := folder(t, read(t, "../testdata/servers/first/node-api-client.txtar"))
	o := u.vet(3, []string{"submit", dir, "--owner", "ops", "--env", "WEATHER_API_KEY=" + secret, "--env", "DB=postgres://app:" + secret + "@db.test/app", "--", "--token", secret},
		"NEEDS REVIEW", "WEATHER_API_KEY -> api.weather.test", "vet approve")
	u.vet(1, args("verify tool"), "held for review")
	u.vet(2, args("approve tool --reason ok --grant read="+u.home), "no server may reach")
	u.vet(0, args("approve tool --reason ok --drop network=api.weather.test:443 --grant network=weather.corp.test:443 --grant env=WEATHER_API_KEY@weather.corp.test"))
	var verified struct {
		Approval struct{ Permissions reports.Permissions }
	}
	if err := json.Unmarshal([]byte(u.vet(0, args("verify tool --format json")).stdout), &verified); err != nil {
		t.Fatal(err)
	}
	if got := verified.Approval.Permissions; !slices.Equal(got.Network, []string{"weather.corp.test:443"}) || !slices.Equal(got.Credentials["WEATHER_API_KEY"], []string{"weather.corp.test"}) {
		t.Errorf("the signed rights are %+v", got)
	}
	if strings.Contains(o.stdout+o.stderr, secret[4:]) || len(filesWith(t, u.home, secret[4:])) > 0 {
		t.Errorf("the credential was printed, or stored in %v", filesWith(t, u.home, secret[4:]))
	}
}

func filesWith(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(read(t, path), text) {
			found = append(found, path)
		}
		return nil
	})
	return found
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

func (u *user) sql(statements string) {
	u.Helper()
	db, err := sql.Open("sqlite", u.home+"/registry.db")
	if err == nil {
		_, err = db.Exec("DROP TRIGGER IF EXISTS audit_is_not_edited; DROP TRIGGER IF EXISTS audit_is_not_cut;" + statements)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		u.Fatal(err)
	}
}

func TestTheAuditLogShowsTampering(t *testing.T) {
	u := nodeUser(t)
	u.submit(hostileExample)
	u.vet(0, args("audit log"), "submitted", "sandbox-start", "memory_bytes", "run the first pass", `"reason":"exited"`, "tcp drop.notes.test:443", "rejected")
	saved := filepath.Join(t.TempDir(), "checkpoint")
	write(t, saved, u.vet(0, args("audit checkpoint")).stdout)
	u.vet(0, args("audit verify --checkpoint "+saved))
	sound := read(t, u.home+"/registry.db")
	for tampering, message := range map[string]string{
		"UPDATE audit SET record = replace(record, 'rejected', 'approved')": "edited",
		"DELETE FROM audit WHERE seq = 3":                                   "record 3 has been removed",
		"DELETE FROM audit WHERE seq > 5":                                   "truncated",
		"UPDATE audit SET seq = -2 WHERE seq = 2; UPDATE audit SET seq = 2 WHERE seq = 3; UPDATE audit SET seq = 3 WHERE seq = -2": "moved",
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
