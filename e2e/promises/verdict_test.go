package promises

import (
	"go/ast"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestOnlyPolicyGivesAVerdict(t *testing.T) {
	loaded, err := loadModule()
	if err != nil {
		t.Fatal(err)
	}
	var rooms []string
	for _, p := range loaded {
		for _, written := range writtenFields(p) {
			if isReportsVerdict(p.TypesInfo.Uses[written]) && roomOf(p.PkgPath) != "e2e" {
				rooms = append(rooms, roomOf(p.PkgPath))
				t.Logf("%s sets a verdict", p.Fset.Position(written.Pos()))
			}
		}
	}
	if !slices.Equal(slices.Compact(rooms), []string{"policy"}) {
		t.Errorf("a report's verdict is set in %q", rooms)
	}
}

// writtenFields returns the name after the dot on the left of each assignment, and each key of a literal.
func writtenFields(p *packages.Package) []*ast.Ident {
	var names []*ast.Ident
	for _, file := range p.Syntax {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.AssignStmt:
				for _, left := range node.Lhs {
					if selector, isField := left.(*ast.SelectorExpr); isField {
						names = append(names, selector.Sel)
					}
				}
			case *ast.KeyValueExpr:
				if key, isName := node.Key.(*ast.Ident); isName {
					names = append(names, key)
				}
			}
		}
	}
	return names
}

func isReportsVerdict(object types.Object) bool {
	field, isVariable := object.(*types.Var)
	return isVariable && field.IsField() && field.Name() == "Verdict" && field.Pkg().Path() == module+"/reports"
}
