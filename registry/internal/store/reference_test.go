package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestPick(t *testing.T) {
	entries := []Entry{
		{ID: 4, Name: "@acme/notes", Version: "1.0", Image: "sha256:cc"},
		{ID: 3, Name: "notes", Version: "2.0", Image: "sha256:ab"},
		{ID: 2, Name: "notes", Version: "1.0", Image: "sha256:aa"},
		{ID: 1, Name: "notes", Version: "1.0", Image: "sha256:aa"},
	}
	for _, c := range []struct {
		reference string
		want      int64
		wantError string
	}{
		{reference: "notes", want: 3},
		{reference: "notes@", want: 3},
		{reference: "notes@1.0", want: 2},
		{reference: "notes@sha256:aa", want: 2},
		{reference: "@acme/notes", want: 4},
		{reference: "@acme/notes@1.0", want: 4},
		{reference: "notes@sha256:a", wantError: "more than one image"},
		{reference: "notes@sha256:cc", wantError: "no such entry"},
		{reference: "notes@1", wantError: "no such entry"},
		{reference: "notes@sha", wantError: "no such entry"},
		{reference: "", wantError: "no such entry"},
	} {
		got, err := Pick(entries, c.reference)
		if got.ID != c.want || !strings.Contains(fmt.Sprint(err), c.wantError) {
			t.Errorf("%q: got entry %d and %v", c.reference, got.ID, err)
		}
	}
}

func TestNamesThatDifferGetRepositoriesThatDiffer(t *testing.T) {
	hash := func(name string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(name))) }
	for name, want := range map[string]string{
		"acme-notes":  "servers/acme-notes",
		"Acme-Notes":  "servers/acme-notes-" + hash("Acme-Notes"),
		"@acme/notes": "servers/acme-notes-" + hash("@acme/notes"),
		"../..":       "servers/" + hash("../.."),
	} {
		if got := RepositoryOf(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestALaunchDigestTellsOneArgumentFromTwo(t *testing.T) {
	one := digestOf(reports.Launch{Args: []string{"a b"}})
	if one == digestOf(reports.Launch{Args: []string{"a", "b"}}) {
		t.Error("two launches have one digest")
	}
	if one != digestOf(reports.Launch{Args: []string{"a b"}, Inferred: []string{"a remark"}}) {
		t.Error("a remark changed the digest")
	}
}

func digestOf(started reports.Launch) string { return launchDigest(&reports.Report{Launch: started}) }

func TestAHostedServersVariantsArePartOfItsEntry(t *testing.T) {
	withVariant := func(differs string) string {
		return launchDigest(&reports.Report{Variants: []reports.Variant{{Surface: []byte(differs)}}})
	}
	if withVariant(`{}`) != digestOf(reports.Launch{}) || withVariant(`{"instructions":"a"}`) == withVariant(`{}`) {
		t.Error("a variant must count if, and only if, it has something")
	}
}
