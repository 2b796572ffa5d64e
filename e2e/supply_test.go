package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

// packagedUser returns a user whose mirror has the server notes, and its dependency dep.
func packagedUser(t *testing.T) *mirror {
	t.Helper()
	m := newMirror(nodeUser(t))
	m.publishNpm(`{"name": "dep", "version": "1.0.0", "license": "AGPL-3.0-only"}`,
		"-- index.js --\n-- test/fixture/package.json --\n"+`{"name": "bait", "version": "1.0.0"}`+"\n")
	m.publishNpm(`{"name": "notes", "version": "2.0.0", "license": "(MIT OR GPL-2.0-only)", `+
		`"bin": "server.js", "dependencies": {"dep": "1"}}`,
		describing("1")+m.kit("mcp.js"))
	return m
}

func TestAdvisoriesFromABucketOrAFile(t *testing.T) {
	m := packagedUser(t)
	m.vet(0, args("scan npm:notes"), "there is no advisory database for npm")
	write(t, m.home+"/policy.yaml", "advisories: {required: true, source: "+m.url+"/public/osv}\n")
	m.vet(3, args("scan npm:notes"), "Not checked  known malware")
	m.vet(2, args("db update"), "holds no OSV record")

	m.put("/public/osv/npm/all.zip", zipFile("", malware("bait", "1.0.0")+`-- GHSA-1.json --
{"id": "GHSA-1", "summary": "Path traversal", "database_specific": {"severity": "HIGH"},
 "affected": [{"package": {"ecosystem": "npm", "name": "notes"},
   "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.10"}]}]}]}
`))
	m.vet(0, args("db update"), "npm   2 records")
	m.vet(3, args("scan npm:notes"),
		"notes 2.0.0 has a high vulnerability (GHSA-1): Path traversal", "move to notes 2.0.10")

	file := t.TempDir() + "/all.zip"
	halfBroken := strings.ReplaceAll(malware("dep", "1.0.0"), "2026-1", "2026-2") + "-- z.json --\n{broken\n"
	write(t, file, string(zipFile("", halfBroken)))
	m.vet(2, args("db update "+file), "z.json", "the database is as it was")
	m.vet(3, args("scan npm:notes"))
	write(t, file, string(zipFile("", malware("dep", "1.0.0"))))
	m.vet(0, args("db update "+file))
	m.vet(1, args("submit npm:notes"), "dep 1.0.0 is listed as malware")
	write(t, file, string(zipFile("", strings.Replace(malware("dep", "1.0.0"), `"modified"`, `"withdrawn"`, 1))))
	m.vet(0, args("db update "+file))
	m.vet(3, args("scan npm:notes"))
}

func TestAnOldArchiveIsStale(t *testing.T) {
	m := packagedUser(t)
	file := t.TempDir() + "/all.zip"
	write(t, file, string(zipFile("", malware("other", "1.0.0"))))
	must(t, os.Chtimes(file, time.Time{}, time.Date(2024, 5, 6, 12, 0, 0, 0, time.UTC)))
	m.vet(0, args("db update "+file))
	m.vet(0, args("scan npm:notes"), "advisories since 2024-05-06: the database for npm is stale")
}

func TestLicencesAndBothKindsOfSBOM(t *testing.T) {
	m := packagedUser(t)
	write(t, m.home+"/policy.yaml", "licenses: {deny: [agpl-3.0, GPL-*]}\n")
	report := m.submit("npm:notes")
	denied := findings(report, "denied-licence")
	if report.Verdict != reports.Reject || len(denied) != 1 || !strings.Contains(report.Reason, "dep 1.0.0") {
		t.Errorf("want dep denied, and not the package that offers MIT:\n%s", text(report))
	}
	m.vet(0, args("show notes --sbom"), `"bomFormat":"CycloneDX"`, "pkg:npm/dep@1.0.0")
	m.vet(0, args("show notes --sbom=spdx"), `"spdxVersion":"SPDX-2.3"`, "pkg:npm/dep@1.0.0", "AGPL-3.0-only")
}

func TestANameThatImitatesAnApprovedOne(t *testing.T) {
	u := nodeUser(t)
	withTool := func(name, says string) string {
		return folder(t, strings.Replace(describing(says), "work", name, 1))
	}
	u.mustPass(u.submit(withTool("send_email", "1"), "--name", "postbox"))
	u.vet(3, []string{"submit", withTool("send_email", "2"), "--name", "p0stbox", "--dry-run"},
		`"p0stbox" is almost that of "postbox"`, "shadowed-tool")
	report := u.scan("listing.json", `{"tools": [{"name": "send_emai1"}]}`)
	if len(findings(report, "imitated-name")) != 1 {
		t.Errorf("a listing is not held against the registry:\n%s", text(report))
	}
}
