package promises

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

// formats names the Go type behind each document that vet stores, prints or reads.
// When a type moves, its row here follows it.
var formats = []struct{ name, tag, folder, typeName string }{
	{"report", "json", "reports", "Report"},
	{"rescan", "json", "reports", "Rescan"},
	{"diff", "json", "reports", "Diff"},
	{"batch", "json", "reports", "Batch"},
	{"approval", "json", "registry", "Approval"},
	{"approvals", "json", "registry/internal/distribution", "approvalList"},
	{"spool", "json", "registry", "Spool"},
	{"audit", "json", "registry/internal/audit", "Record"},
	{"audit-export", "json", "registry/internal/audit", "Signed"},
	{"audit-export-closing", "json", "registry/internal/audit", "closing"},
	{"checkpoint", "json", "registry/internal/audit", "Checkpoint"},
	{"keys", "json", "registry/internal/keys", "Ring"},
	{"trace", "json", "dynamic", "stored"},
	{"task", "json", "pipeline", "Task"},
	{"outcome", "json", "pipeline", "Outcome"},
	{"recipe", "json", "internal/config/recipe", "Recipe"},
	{"lock", "json", "pinning/internal/lockfile", "Lock"},
	{"alert.entry", "json", "internal/network/alert", "Subject"},
	{"policy", "yaml", "policy", "Policy"},
	{"manifest", "yaml", "internal/config/manifest", "Manifest"},
	{"config", "yaml", "cmd/internal/config", "Config"},
}

func TestTheFieldsOfReleasedFormatsAreKept(t *testing.T) {
	all := modulePackages(t)
	var lines []string
	for _, format := range formats {
		at := slices.IndexFunc(all, func(p *types.Package) bool { return p.Path() == module+"/"+format.folder })
		if at < 0 {
			t.Fatalf("the format %s: there is no package %s", format.name, format.folder)
		}
		root := all[at].Scope().Lookup(format.typeName)
		if root == nil {
			t.Fatalf("the format %s: %s has no type %s", format.name, format.folder, format.typeName)
		}
		lines = append(lines, encodedFields(format.name, format.tag, root.Type())...)
	}
	testenv.KeepsPromises(t, "formats.txt", lines)
}

// encodedFields returns a line for a value and for each value inside it, such as "report.findings[].rule string".
// tag is json or yaml.
func encodedFields(path, tag string, t types.Type) []string {
	if named, isNamed := types.Unalias(t).(*types.Named); isNamed && !inModule(named.Obj().Pkg()) {
		return []string{path + " " + named.Obj().Name()}
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return encodedFields(path, tag, t.Elem())
	case *types.Slice:
		return encodedFields(path+"[]", tag, t.Elem())
	case *types.Map:
		return encodedFields(path+".*", tag, t.Elem())
	case *types.Struct:
		return structFields(path, tag, t)
	default:
		return []string{path + " " + t.String()}
	}
}

func structFields(path, tag string, structure *types.Struct) []string {
	var lines []string
	for i := range structure.NumFields() {
		field := structure.Field(i)
		key, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get(tag), ",")
		switch {
		case key == "-":
		case key == "" && field.Embedded():
			lines = append(lines, encodedFields(path, tag, field.Type())...)
		case field.Exported():
			lines = append(lines, encodedFields(path+"."+cmp.Or(key, field.Name()), tag, field.Type())...)
		}
	}
	return lines
}
