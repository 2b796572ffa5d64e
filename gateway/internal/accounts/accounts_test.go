package accounts

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t *testing.T, home string) *Vault {
	t.Helper()
	vault, err := Open(home+"/accounts", home+"/key", t.TempDir())
	must(t, err)
	return vault
}

func wantNothingInTheClear(t *testing.T, account *Account, secret string) {
	t.Helper()
	files, _ := filepath.Glob(account.Dir() + "/*")
	for _, file := range files {
		if stored, _ := os.ReadFile(file); bytes.Contains(stored, []byte(secret)) {
			t.Errorf("%s is not encrypted", file)
		}
	}
	if len(files) == 0 {
		t.Error("nothing is stored")
	}
}

func TestAProfileIsOnlyItsOwners(t *testing.T) {
	home := t.TempDir()
	ann := openIn(t, home).Of("ann")
	must(t, ann.Update(Profile{Credentials: map[string]string{"TOKEN": "ann's token", "OLD": "x"}}))
	must(t, ann.Update(Profile{Credentials: map[string]string{"OLD": ""}}))
	wantNothingInTheClear(t, ann, "ann's token")

	vault := openIn(t, home)
	profile, err := vault.Of("ann").Profile()
	if err != nil || len(profile.Credentials) != 1 || profile.Credentials["TOKEN"] != "ann's token" {
		t.Errorf("got %v, %v", profile, err)
	}
	must(t, os.Rename(ann.Dir(), vault.Of("bob").Dir()))
	if _, err := vault.Of("bob").Profile(); err == nil || !strings.Contains(err.Error(), "another account") {
		t.Errorf("a moved file gives %v", err)
	}
	must(t, os.Remove(home+"/key"))
	if _, err := Open(home+"/accounts", home+"/key", t.TempDir()); err == nil {
		t.Error("a lost key is replaced in silence")
	}
}

func TestStateIsSealedWhenItsLastSessionEnds(t *testing.T) {
	ann := openIn(t, t.TempDir()).Of("ann")
	folder := filepath.Join(ann.StateDir(), "notes")
	first, err := ann.UseState(folder)
	must(t, err)
	second, err := ann.UseState(folder)
	must(t, err)
	must(t, os.MkdirAll(folder+"/deep", 0o700))
	must(t, os.WriteFile(folder+"/deep/notes", []byte("ann's note"), 0o600))
	outside := t.TempDir()
	must(t, os.WriteFile(outside+"/file", nil, 0o600))
	must(t, os.Symlink(outside, folder+"/link"))
	must(t, first())
	if _, err := os.Stat(folder); err != nil {
		t.Fatal("it is taken from a session that still runs")
	}
	must(t, second())
	wantNothingInTheClear(t, ann, "ann's note")
	if _, err := os.Stat(folder); err == nil {
		t.Error("it is left in the clear")
	}

	_, err = ann.UseState(folder)
	must(t, err)
	note, _ := os.ReadFile(folder + "/deep/notes")
	target, _ := os.Readlink(folder + "/link")
	if string(note) != "ann's note" || target != outside {
		t.Errorf("got %q, and a link to %q", note, target)
	}
}
