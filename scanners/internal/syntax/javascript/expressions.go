package javascript

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

func (l *lowering) expression(expression js.IExpr) *syntax.Node {
	switch n := expression.(type) {
	case *js.Var:
		return l.name(n)
	case *js.LiteralExpr:
		return l.literal(*n)
	case js.LiteralExpr:
		return l.literal(n)
	case *js.GroupExpr:
		return l.expression(n.X)
	case *js.DotExpr:
		return l.member(n)
	case *js.IndexExpr:
		return syntax.New(syntax.Index, "", l.expression(n.X), l.expression(n.Y))
	case *js.CallExpr:
		return l.call(n.X, &n.Args)
	case *js.NewExpr:
		return l.call(n.X, n.Args)
	case *js.TemplateExpr:
		return l.template(n)
	case *js.ArrayExpr:
		list := syntax.New(syntax.List, "")
		for _, element := range n.List {
			list.Kids = append(list.Kids, l.expression(element.Value))
		}
		return list
	case *js.ObjectExpr:
		return l.object(n)
	case *js.UnaryExpr:
		return l.unary(n)
	case *js.BinaryExpr:
		return l.binary(n)
	case *js.CondExpr:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.expression(n.X), l.expression(n.Y))
	case *js.YieldExpr:
		return syntax.New(syntax.Return, "", l.expression(n.X))
	case *js.CommaExpr:
		return l.sequence(n)
	case *js.VarDecl:
		declarations := block()
		for _, element := range n.List {
			declaration := assign(l.pattern(element.Binding), l.expression(element.Default))
			declarations.Kids = append(declarations.Kids, declaration)
		}
		return declarations
	case *js.ArrowFunc:
		return l.function(n.Params, n.Body.List)
	case *js.MethodDecl:
		return l.function(n.Params, n.Body.List)
	case *js.FuncDecl:
		return l.named(n.Name, l.function(n.Params, n.Body.List))
	case *js.ClassDecl:
		return l.named(n.Name, l.class(n))
	}
	return block()
}

// named assigns a function or a class to its name, if it has one.
func (l *lowering) named(name *js.Var, value *syntax.Node) *syntax.Node {
	if name == nil {
		return value
	}
	return assign(l.name(name), value)
}

func (l *lowering) member(n *js.DotExpr) *syntax.Node {
	property := l.expression(n.Y)
	// A private name starts with "#", and the parser takes it for a variable, so it may end in a scope too.
	name, _, _ := strings.Cut(strings.TrimPrefix(property.Text, "#"), "#")
	return syntax.New(syntax.Member, name, l.expression(n.X)).At(int(property.Offset))
}

// sequence lowers "a, b, c", which has the value of its last item.
func (l *lowering) sequence(n *js.CommaExpr) *syntax.Node {
	var items []*syntax.Node
	for _, item := range n.List {
		items = append(items, l.expression(item))
	}
	last := len(items) - 1
	return syntax.New(syntax.Either, "", block(items[:last]...), items[last])
}

func (l *lowering) call(callee js.IExpr, arguments *js.Args) *syntax.Node {
	kids := []*syntax.Node{l.expression(callee)}
	if arguments != nil {
		for _, argument := range arguments.List {
			kids = append(kids, l.expression(argument.Value))
		}
	}
	call := syntax.New(syntax.Call, "", kids...)
	if v, ok := callee.(*js.Var); ok && call.Offset == 0 {
		call.At(l.nextCall(v))
	}
	return call
}

func (l *lowering) unary(n *js.UnaryExpr) *syntax.Node {
	operand, isLiteral := n.X.(*js.LiteralExpr)
	switch {
	case n.Op == js.AwaitToken:
		return l.expression(n.X)
	case n.Op == js.NotToken && isLiteral && string(operand.Data) == "0":
		return syntax.New(syntax.Number, "1") // a minifier's true
	case n.Op == js.NotToken || n.Op == js.TypeofToken:
		return syntax.New(syntax.Compare, "", l.expression(n.X))
	}
	return syntax.New(syntax.Compute, "", l.expression(n.X))
}

func (l *lowering) binary(n *js.BinaryExpr) *syntax.Node {
	left := l.expression(n.X)
	right := l.expression(n.Y)
	switch n.Op {
	case js.EqToken, js.OrEqToken, js.NullishEqToken, js.AndEqToken:
		return assign(left, right)
	case js.AddEqToken:
		// Only a name is repeated: repeating any target would double the tree at each level.
		if left.Kind == syntax.Name || left.Kind == syntax.Member && left.Kids[0].Kind == syntax.Name {
			right = syntax.New(syntax.Concat, "", left, right)
		}
		return assign(left, right)
	case js.AndToken:
		return syntax.New(syntax.If, "", left, right)
	case js.AddToken:
		return chain(syntax.Concat, left, right)
	case js.OrToken, js.NullishToken:
		return chain(syntax.Either, left, right)
	case js.LtToken, js.LtEqToken, js.GtToken, js.GtEqToken, js.InToken, js.InstanceofToken,
		js.EqEqToken, js.EqEqEqToken, js.NotEqToken, js.NotEqEqToken:
		return syntax.New(syntax.Compare, "", left, right)
	}
	return chain(syntax.Compute, left, right)
}

// chain makes one node of a row such as a + b + c, so that a long row does not make a deep tree.
func chain(kind syntax.Kind, left, right *syntax.Node) *syntax.Node {
	if left.Kind != kind {
		return syntax.New(kind, "", left, right)
	}
	left.Kids = append(left.Kids, right)
	return left
}

func (l *lowering) function(parameters js.Params, body []js.IStmt) *syntax.Node {
	return syntax.New(syntax.Func, "", l.patterns(parameters.List, parameters.Rest), l.statements(body))
}
