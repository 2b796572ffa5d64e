package javascript

import (
	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// pattern lowers the target of a declaration or a parameter: a name, or a list or an object of more patterns.
func (l *lowering) pattern(binding js.IBinding) *syntax.Node {
	switch n := binding.(type) {
	case *js.Var:
		if n != nil {
			return l.name(n)
		}
	case *js.BindingArray:
		return l.patterns(n.List, n.Rest)
	case *js.BindingObject:
		object := syntax.New(syntax.Object, "", l.pattern(n.Rest))
		for _, item := range n.List {
			object.Kids = append(object.Kids, l.field(item.Key, l.element(item.Value))...)
		}
		return object
	}
	return block()
}

func (l *lowering) patterns(elements []js.BindingElement, rest js.IBinding) *syntax.Node {
	list := syntax.New(syntax.List, "")
	for _, element := range elements {
		list.Kids = append(list.Kids, l.element(element))
	}
	if rest != nil {
		list.Kids = append(list.Kids, l.pattern(rest))
	}
	return list
}

// element lowers a pattern with its default, if it has one.
func (l *lowering) element(element js.BindingElement) *syntax.Node {
	if element.Default != nil {
		return assign(l.pattern(element.Binding), l.expression(element.Default))
	}
	return l.pattern(element.Binding)
}
