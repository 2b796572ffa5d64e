package e2e

import (
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"testing"

	"vet.invalid/vet/internal/sigstoretest"
	"vet.invalid/vet/reports"
)

// attest signs the latest release of an npm package as a repository's workflow.
func (m *mirror) attest(sigstore *sigstoretest.Sigstore, name, version, repository string) {
	archive := m.pages[fmt.Sprintf("/npm/%s/-/%[1]s-%s.tgz", name, version)]
	m.put("/npm/-/npm/v1/attestations/"+name+"@"+version, sigstore.ForNpm(sigstoretest.Statement{
		Repository:    repository,
		Workflow:      ".github/workflows/release.yml",
		Subject:       "pkg:npm/" + name + "@" + version,
		Digest:        map[string]string{"sha512": fmt.Sprintf("%x", sha512.Sum512(archive))},
		PredicateType: sigstoretest.SLSA,
	}))
	manifest := m.npm[name][version].(map[string]any)
	dist := map[string]any{"attestations": map[string]string{"url": "http://elsewhere.invalid/"}}
	for field, value := range manifest["dist"].(map[string]string) {
		dist[field] = value
	}
	manifest["dist"] = dist
	tags := map[string]string{"latest": version}
	metadata, err := json.Marshal(map[string]any{"name": name, "versions": m.npm[name], "dist-tags": tags})
	must(m.T, err)
	m.put("/npm/"+name, metadata)
}

func TestAReleaseFromAnotherPublisherIsDrift(t *testing.T) {
	const acme = "https://github.com/acme/notes"
	m := newMirror(nodeUser(t))
	sigstore := sigstoretest.New(t)
	release := func(version string) {
		packageJSON := fmt.Sprintf(`{"name": "notes", "version": %q, "bin": "server.js"}`, version)
		m.publishNpm(packageJSON, m.kit("mcp.js")+oneTool("args.text"))
	}
	write(t, m.home+"/root.json", string(sigstore.TrustedRoot()))
	write(t, m.home+"/policy.yaml", "updates: {approve_after: 0s}\n"+
		"provenance: {trusted_root: root.json, required: true, repositories: [github.com/acme/*]}\n")

	release("1.0.0")
	m.attest(sigstore, "notes", "1.0.0", acme)
	m.vet(0, args("submit npm:notes"),
		"Provenance   verified: published by "+acme, "workflow .github/workflows/release.yml", sigstoretest.Commit)

	// By the next re-scan, the approved release has lost its provenance, and the next comes from another repository.
	release("1.0.0")
	release("1.0.1")
	m.attest(sigstore, "notes", "1.0.1", acme+"-fork")
	result := m.rescan(3, reports.Drift, "it has lost its provenance", "1.0.1 has been released",
		"it was published by "+acme+"-fork, not "+acme+" (publisher-changed)")
	if len(result.Candidates) != 1 || result.Candidates[0].Kind != reports.Drift {
		t.Errorf("the candidates are %+v", result.Candidates)
	}
	m.vet(0, args("verify notes"), "1.0.0")
}
