package rollout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyApprovedServersArePicked(t *testing.T) {
	approved := []registry.Entry{{Name: "wiki"}, {Name: "notes", Version: "2.0"}, {Name: "notes", Version: "1.0"}}
	all := must(Pick(approved, nil))
	if len(all) != 2 || all[0].Version != "2.0" || all[1].Name != "wiki" {
		t.Errorf("got %v", all)
	}
	var refusal *registry.Refusal
	if _, err := Pick(approved, []string{"wiki", "mail"}); !errors.As(err, &refusal) {
		t.Errorf("a name that is not approved: %v", err)
	}
}

func appendPlus(existing []byte, _ []clientconfig.Entry) ([]byte, error) {
	return append(existing, '+'), nil
}

func TestANewFileIsMadeUnderTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	written := must(MergeInto("~/.client/mcp.json", appendPlus, nil))
	if written != filepath.Join(home, ".client/mcp.json") || string(must(os.ReadFile(written))) != "+" {
		t.Errorf("it wrote %s", written)
	}
}

func TestAFileIsRewrittenThroughItsLinkWholeOrNotAtAll(t *testing.T) {
	folder := must(filepath.EvalSymlinks(t.TempDir()))
	file := filepath.Join(folder, "mcp.json")
	link := filepath.Join(folder, "link.json")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link)); err != nil {
		t.Fatal(err)
	}
	fail := func([]byte, []clientconfig.Entry) ([]byte, error) { return []byte("half"), errors.New("not JSON") }
	if _, err := MergeInto(link, fail, nil); fmt.Sprint(err) != file+" is left as it was: not JSON" {
		t.Errorf("got %v", err)
	}
	if written := must(MergeInto(link, appendPlus, nil)); written != file || must(os.Readlink(link)) != file {
		t.Errorf("it wrote %s", written)
	}
	content := string(must(os.ReadFile(file)))
	mode := must(os.Stat(file)).Mode()
	if content != "old+" || mode != 0o600 {
		t.Errorf("it holds %q, with the mode %s", content, mode)
	}
}
