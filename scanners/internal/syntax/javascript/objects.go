package javascript

import (
	"slices"
	"strconv"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// bindThis gives an object a name, and makes "this" mean that name until restore is called.
func (l *lowering) bindThis() (name string, restore func()) {
	outer := l.this
	l.objects++
	l.this = "this#" + strconv.Itoa(l.objects)
	return l.this, func() { l.this = outer }
}

func (l *lowering) object(n *js.ObjectExpr) *syntax.Node {
	if !slices.ContainsFunc(n.List, isMethod) {
		return syntax.New(syntax.Object, "", l.properties(n.List)...)
	}
	this, restore := l.bindThis()
	defer restore()
	return syntax.New(syntax.Object, this, l.properties(n.List)...)
}

func isMethod(property js.Property) bool {
	_, ok := property.Value.(*js.MethodDecl)
	return ok
}

func (l *lowering) properties(properties []js.Property) []*syntax.Node {
	var lowered []*syntax.Node
	for _, property := range properties {
		name := property.Name
		if method, ok := property.Value.(*js.MethodDecl); ok {
			name = &method.Name.PropertyName
		}
		value := l.expression(property.Value)
		if property.Init != nil { // a default, as in ({a = 1} = options)
			value = assign(value, l.expression(property.Init))
		}
		lowered = append(lowered, l.field(name, value)...)
	}
	return lowered
}

// class lowers a class to one Object, which stands for the class and for all of its instances.
func (l *lowering) class(n *js.ClassDecl) *syntax.Node {
	class := syntax.New(syntax.Object, "", block(l.expression(n.Extends)))
	this, restore := l.bindThis()
	defer restore()
	class.Text = this
	for _, element := range n.List {
		name := element.Name
		value := l.expression(element.Init)
		if element.Method != nil {
			name = element.Method.Name
			value = l.expression(element.Method)
		}
		switch {
		case element.StaticBlock != nil:
			class.Kids = append(class.Kids, l.statement(element.StaticBlock))
		case name.Private != nil:
			withoutHash := string(name.Private.Data[1:])
			class.Kids = append(class.Kids, syntax.New(syntax.Field, withoutHash, value))
		default:
			class.Kids = append(class.Kids, l.field(&name.PropertyName, value)...)
		}
	}
	return class
}

// field returns the kids that one property adds to an Object.
func (l *lowering) field(name *js.PropertyName, value *syntax.Node) []*syntax.Node {
	switch {
	case name == nil: // a spread
		return []*syntax.Node{value}
	case name.Computed != nil:
		return []*syntax.Node{block(l.expression(name.Computed)), syntax.New(syntax.Field, "", value)}
	}
	return []*syntax.Node{syntax.New(syntax.Field, unquote(name.Literal.Data), value)}
}
