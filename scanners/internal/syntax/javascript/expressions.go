package javascript

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// offset finds a token in the source, of which it is a slice: the parser keeps no positions.
func (l *lowering) offset(token []byte) int {
	at := uintptr(unsafe.Pointer(unsafe.SliceData(token))) - uintptr(unsafe.Pointer(unsafe.SliceData(l.source)))
	if at < uintptr(len(l.source)) {
		return int(at)
	}
	return 0
}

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
		member := l.expression(n.Y)
		name, _, _ := strings.Cut(strings.TrimPrefix(member.Text, "#"), "#")
		return syntax.New(syntax.Member, name, l.expression(n.X)).At(int(member.Offset))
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
		if n.Op == js.AwaitToken {
			return l.expression(n.X)
		}
		if literal, ok := n.X.(*js.LiteralExpr); ok && n.Op == js.NotToken && string(literal.Data) == "0" {
			return syntax.New(syntax.Number, "1") // a minifier's true
		}
		if n.Op == js.NotToken || n.Op == js.TypeofToken {
			return syntax.New(syntax.Compare, "", l.expression(n.X))
		}
		return syntax.New(syntax.Compute, "", l.expression(n.X))
	case *js.BinaryExpr:
		return l.binary(n)
	case *js.CondExpr:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.expression(n.X), l.expression(n.Y))
	case *js.YieldExpr:
		return syntax.New(syntax.Return, "", l.expression(n.X))
	case *js.CommaExpr:
		var all []*syntax.Node
		for _, item := range n.List {
			all = append(all, l.expression(item))
		}
		return syntax.New(syntax.Either, "", syntax.New(syntax.Block, "", all[:len(all)-1]...), all[len(all)-1])
	case *js.VarDecl:
		block := nothing()
		for _, element := range n.List {
			block.Kids = append(block.Kids, assign(l.pattern(element.Binding), l.expression(element.Default)))
		}
		return block
	case *js.ArrowFunc:
		return l.function(n.Params, n.Body.List)
	case *js.MethodDecl:
		return l.function(n.Params, n.Body.List)
	case *js.FuncDecl:
		return l.named(n.Name, l.function(n.Params, n.Body.List))
	case *js.ClassDecl:
		return l.named(n.Name, l.class(n))
	}
	return nothing()
}

func (l *lowering) named(name *js.Var, value *syntax.Node) *syntax.Node {
	if name == nil {
		return value
	}
	return assign(l.name(name), value)
}

func (l *lowering) literal(n js.LiteralExpr) *syntax.Node {
	kind, text := syntax.Name, unescape(n.Data)
	switch {
	case n.TokenType == js.StringToken:
		kind, text = syntax.String, unquote(n.Data)
	case js.IsNumeric(n.TokenType):
		kind = syntax.Number
	case n.TokenType == js.ThisToken:
		text = l.this
	case n.TokenType == js.FalseToken:
		kind, text = syntax.Number, "0"
	case n.TokenType == js.TrueToken:
		kind, text = syntax.Number, "1"
	case n.TokenType == js.RegExpToken || n.TokenType == js.NullToken:
		kind, text = syntax.Block, ""
	}
	l.reached = max(l.reached, l.offset(n.Data))
	return syntax.New(kind, text).At(l.offset(n.Data))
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

// nextCall places a call that holds no literal, such as eval(code). The parser keeps only
// a variable's first mention, so this counts on calls being lowered in the order of the text.
func (l *lowering) nextCall(callee *js.Var) int {
	const reach = 4000
	from := max(l.reached, l.offset(callee.Data))
	at := bytes.Index(l.source[from:min(len(l.source), from+reach)], append(slices.Clip(callee.Data), '('))
	if at < 0 {
		return 0
	}
	l.reached = from + at + 1
	return from + at
}

func (l *lowering) template(n *js.TemplateExpr) *syntax.Node {
	var parts []*syntax.Node
	text := func(token []byte, closer string) *syntax.Node {
		return syntax.New(syntax.String, unescape(bytes.TrimSuffix(token[1:], []byte(closer)))).At(l.offset(token))
	}
	for _, part := range n.List {
		parts = append(parts, text(part.Value, "${"), l.expression(part.Expr))
	}
	whole := syntax.New(syntax.Concat, "", append(parts, text(n.Tail, "`"))...)
	if n.Tag != nil {
		return syntax.New(syntax.Call, "", l.expression(n.Tag), whole)
	}
	return whole
}

func (l *lowering) binary(n *js.BinaryExpr) *syntax.Node {
	left, right, kind := l.expression(n.X), l.expression(n.Y), syntax.Compute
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
		kind = syntax.Concat
	case js.OrToken, js.NullishToken:
		kind = syntax.Either
	case js.LtToken, js.LtEqToken, js.GtToken, js.GtEqToken, js.EqEqToken, js.EqEqEqToken, js.NotEqToken, js.NotEqEqToken, js.InToken, js.InstanceofToken:
		return syntax.New(syntax.Compare, "", left, right)
	}
	if left.Kind == kind {
		left.Kids = append(left.Kids, right)
		return left
	}
	return syntax.New(kind, "", left, right)
}

func (l *lowering) function(parameters js.Params, body []js.IStmt) *syntax.Node {
	return syntax.New(syntax.Func, "", l.patterns(parameters.List, parameters.Rest), l.block(body))
}

// enter gives "this" a new meaning, and returns the way back.
func (l *lowering) enter(object *syntax.Node) (leave func()) {
	outer := l.this
	l.objects++
	l.this = "this#" + strconv.Itoa(l.objects)
	object.Text = l.this
	return func() { l.this = outer }
}

func (l *lowering) object(n *js.ObjectExpr) *syntax.Node {
	object := syntax.New(syntax.Object, "")
	if slices.ContainsFunc(n.List, func(p js.Property) bool { _, is := p.Value.(*js.MethodDecl); return is }) {
		defer l.enter(object)()
	}
	for _, property := range n.List {
		name, value := property.Name, l.expression(property.Value)
		if method, ok := property.Value.(*js.MethodDecl); ok {
			name = &method.Name.PropertyName
		}
		if property.Init != nil {
			value = assign(value, l.expression(property.Init))
		}
		object.Kids = append(object.Kids, l.field(name, value)...)
	}
	return syntax.New(syntax.Object, object.Text, object.Kids...)
}

func (l *lowering) class(n *js.ClassDecl) *syntax.Node {
	class := syntax.New(syntax.Object, "", syntax.New(syntax.Block, "", l.expression(n.Extends)))
	defer l.enter(class)()
	for _, element := range n.List {
		name, value := element.Name, l.expression(element.Init)
		if element.Method != nil {
			name, value = element.Method.Name, l.expression(element.Method)
		}
		switch {
		case element.StaticBlock != nil:
			class.Kids = append(class.Kids, l.statement(element.StaticBlock))
		case name.Private != nil:
			class.Kids = append(class.Kids, syntax.New(syntax.Field, string(name.Private.Data[1:]), value))
		default:
			class.Kids = append(class.Kids, l.field(&name.PropertyName, value)...)
		}
	}
	return class
}

func (l *lowering) field(name *js.PropertyName, value *syntax.Node) []*syntax.Node {
	switch {
	case name == nil:
		return []*syntax.Node{value}
	case name.Computed != nil:
		return []*syntax.Node{syntax.New(syntax.Block, "", l.expression(name.Computed)), syntax.New(syntax.Field, "", value)}
	}
	return []*syntax.Node{syntax.New(syntax.Field, unquote(name.Literal.Data), value)}
}

func unquote(token []byte) string {
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		token = token[1 : len(token)-1]
	}
	return unescape(token)
}

func unescape(token []byte) string {
	rest := string(token)
	if !strings.Contains(rest, `\`) {
		return rest
	}
	var text strings.Builder
	for {
		before, after, found := strings.Cut(rest, `\`)
		if text.WriteString(before); !found || after == "" {
			return text.String()
		}
		escape := rest[len(before):]
		if digits, _, closed := strings.Cut(after[:min(len(after), 10)], "}"); closed && strings.HasPrefix(digits, "u{") {
			code, _ := strconv.ParseInt(digits[2:], 16, 32)
			text.WriteRune(rune(code))
			rest = after[len(digits)+1:]
		} else if r, _, tail, err := strconv.UnquoteChar(escape, 0); err == nil {
			text.WriteRune(r)
			rest = tail
		} else {
			text.WriteByte(after[0])
			rest = after[1:]
		}
	}
}
