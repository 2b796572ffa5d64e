package promises

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"vet.invalid/vet/e2e/testenv"
)

func TestTheReleasedGoAPIIsKept(t *testing.T) {
	today := declare(modulePackages(t))
	source := today.source()
	for release, promised := range testenv.Promised(t, "api.txt", source) {
		for _, message := range breaks(t, today, promised, source) {
			t.Errorf("a program written against release %s breaks: %s", release, message)
		}
	}
}

func TestABreakIsToldFromAMove(t *testing.T) {
	const old = `
type Reports_Launch struct{ Dir string }
type internal_Plan struct{ Env []string }
func Dynamic_Plan(Reports_Launch) internal_Plan`
	for name, c := range map[string]struct{ replace, with, want string }{
		"a type moves behind an alias": {
			replace: "type Reports_Launch struct",
			with:    "type Reports_Launch = internal_Launch\ntype internal_Launch struct",
		},
		"an internal type is renamed":    {replace: "internal_Plan", with: "internal_Draft"},
		"a field is added":               {replace: "Dir string", with: "Dir, User string"},
		"a function is removed":          {"Dynamic_Plan", "plan", "Dynamic_Plan: removed"},
		"a field changes its type":       {"Dir string", "Dir []byte", "Reports_Launch.Dir: changed"},
		"an internal type loses a field": {"Env []string", "env []string", "Env: removed"},
	} {
		changed := strings.ReplaceAll(old, c.replace, c.with)
		got := strings.Join(breaks(t, nil, "package api"+old, "package api"+changed), "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// breaks returns the changes from one source to another that could keep a program from compiling.
func breaks(t *testing.T, importer types.Importer, old, now string) []string {
	t.Helper()
	var messages []string
	for _, change := range apidiff.Changes(typeCheck(t, importer, old), typeCheck(t, importer, now)).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func typeCheck(t *testing.T, importer types.Importer, source string) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "api.txt", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: importer, IgnoreFuncBodies: true}
	checked, err := config.Check("api", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return checked
}
