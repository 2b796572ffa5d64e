package promises

import (
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// declarations writes the module's API as the source of one Go package, for apidiff to compare.
//
// apidiff compares one package at a time. It would take a type that moved behind an alias for a break,
// and would not look into an internal type that an exported function hands out. In one package it gets
// both right: reports.Report becomes Reports_Report, and a type that cannot be imported gets a private name.
type declarations struct {
	packages map[string]*types.Package // each one that was mentioned, by path
	written  map[string]string         // the source of each declaration, by its name here
}

func declare(all []*types.Package) *declarations {
	d := &declarations{packages: map[string]*types.Package{}, written: map[string]string{}}
	for _, p := range all {
		for _, name := range p.Scope().Names() {
			object := p.Scope().Lookup(name)
			if isPublic(p) && object.Exported() {
				d.add(object)
			}
		}
	}
	return d
}

func (d *declarations) source() string {
	var out strings.Builder
	out.WriteString("package api\n\n")
	for _, path := range slices.Sorted(maps.Keys(d.packages)) {
		if !inModule(d.packages[path]) {
			fmt.Fprintf(&out, "import %s %q\n", identifier(path), path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.written)) {
		out.WriteString("\n" + d.written[name])
	}
	return out.String()
}

var notInIdentifier = regexp.MustCompile(`\W`)

func identifier(path string) string {
	return notInIdentifier.ReplaceAllString(strings.TrimPrefix(path, module+"/"), "_")
}

// add declares an object and every type of the module that it leads to. It returns the object's name here.
func (d *declarations) add(object types.Object) string {
	name := identifier(object.Pkg().Path()) + "_" + object.Name()
	if isPublic(object.Pkg()) && object.Exported() {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	if _, begun := d.written[name]; begun {
		return name
	}
	d.written[name] = "" // a type may lead back to itself
	switch object := object.(type) {
	case *types.Const:
		d.written[name] = d.constant(name, object)
	case *types.Var:
		d.written[name] = fmt.Sprintf("var %s %s\n", name, d.spell(object.Type()))
	case *types.Func:
		d.written[name] = fmt.Sprintf("func %s%s\n", name, d.signature(object))
	case *types.TypeName:
		d.written[name] = d.typeName(name, object)
	}
	return name
}

func (d *declarations) constant(name string, constant *types.Const) string {
	basic, isBasic := constant.Type().(*types.Basic)
	if isBasic && basic.Info()&types.IsUntyped != 0 {
		return fmt.Sprintf("const %s = %s\n", name, constant.Val().ExactString())
	}
	return fmt.Sprintf("const %s %s = %s\n", name, d.spell(constant.Type()), constant.Val().ExactString())
}

func (d *declarations) typeName(name string, object *types.TypeName) string {
	if object.IsAlias() {
		return fmt.Sprintf("type %s = %s\n", name, d.spell(types.Unalias(object.Type())))
	}
	switch underlying := object.Type().Underlying().(type) {
	case *types.Interface:
		return fmt.Sprintf("type %s %s\n", name, d.spell(underlying))
	case *types.Struct:
		return fmt.Sprintf("type %s struct {\n%s}\n%s", name, d.fields(object.Type()), d.methods(name, object.Type()))
	default:
		return fmt.Sprintf("type %s %s\n%s", name, d.spell(underlying), d.methods(name, object.Type()))
	}
}

// fields writes each field that another package can select, whether it is the struct's own or promoted.
func (d *declarations) fields(t types.Type) string {
	var out strings.Builder
	for _, name := range fieldNames(t, nil) {
		selected, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if field, isField := selected.(*types.Var); isField {
			fmt.Fprintf(&out, "\t%s %s\n", name, d.spell(field.Type()))
		}
	}
	if !types.Comparable(t) {
		out.WriteString("\t_ func() // not comparable\n")
	}
	return out.String()
}

// fieldNames adds to names those of the exported fields of a struct, and of the structs that it embeds.
func fieldNames(t types.Type, names []string) []string {
	if pointer, isPointer := t.Underlying().(*types.Pointer); isPointer {
		t = pointer.Elem()
	}
	structure, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		return names
	}
	for field := range structure.Fields() {
		if slices.Contains(names, field.Name()) {
			continue
		}
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = fieldNames(field.Type(), names)
		}
	}
	return names
}

func (d *declarations) methods(name string, t types.Type) string {
	var out strings.Builder
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method := selection.Obj()
		if !method.Exported() {
			continue
		}
		receiver := "*" + name
		if ofValue.Lookup(nil, method.Name()) != nil {
			receiver = name
		}
		fmt.Fprintf(&out, "func (%s) %s%s\n", receiver, method.Name(), d.signature(method))
	}
	return out.String()
}

func (d *declarations) signature(function types.Object) string {
	return strings.TrimPrefix(d.spell(function.Type()), "func")
}

var qualifiedName = regexp.MustCompile(`«([^»]+)»\.(\w+)`)

// spell writes a type with the names that its parts have here, and declares those parts.
func (d *declarations) spell(t types.Type) string {
	text := types.TypeString(t, func(p *types.Package) string {
		d.packages[p.Path()] = p
		return "«" + p.Path() + "»"
	})
	return qualifiedName.ReplaceAllStringFunc(text, func(qualified string) string {
		match := qualifiedName.FindStringSubmatch(qualified)
		p := d.packages[match[1]]
		name := match[2]
		if !inModule(p) {
			return identifier(p.Path()) + "." + name
		}
		return d.add(p.Scope().Lookup(name))
	})
}

// Import gives the type checker a package of another module that the API mentions.
func (d *declarations) Import(path string) (*types.Package, error) {
	p, mentioned := d.packages[path]
	if !mentioned {
		return nil, fmt.Errorf("the API no longer mentions %s", path)
	}
	p.MarkComplete() // it holds the types that the API mentions, and no others are asked for
	return p, nil
}
