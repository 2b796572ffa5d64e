package syntax

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strconv"
	"strings"
)

// goLowering turns the syntax tree of one Go file into Nodes.
type goLowering struct {
	file    *ast.File
	imports map[string]string // each import's path, by the name that the file has for it
	depth   int
	tooDeep bool
}

// maxGoDepth leaves room for the three levels of Nodes that one level of Go can become.
const maxGoDepth = MaxDepth / 3

func lowerGo(source []byte) (*Node, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil, ErrCannotRun
	}
	l := &goLowering{file: file, imports: map[string]string{}}
	root := New(Block, "")
	for _, spec := range file.Imports {
		module, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(module)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		l.imports[name] = module
		if name == "." {
			root.Kids = append(root.Kids, New(Assign, "", New(Name, "*"), New(Import, module)))
		}
	}
	root.Kids = append(root.Kids, lowerAll(l, file.Decls)...)
	if l.tooDeep {
		return nil, ErrTooDeep
	}
	return root, nil
}

func lowerAll[T ast.Node](l *goLowering, nodes []T) []*Node {
	var lowered []*Node
	for _, n := range nodes {
		lowered = append(lowered, l.lower(n))
	}
	return lowered
}

func (l *goLowering) lower(n ast.Node) *Node {
	if l.depth > maxGoDepth {
		l.tooDeep = true
	}
	if n == nil || l.tooDeep {
		return New(Block, "")
	}
	l.depth++
	defer func() { l.depth-- }()
	lowered := l.expression(n)
	if lowered == nil {
		lowered = l.statement(n)
	}
	if lowered.Offset == 0 {
		lowered.At(int(n.Pos()) - 1)
	}
	return lowered
}

// expression returns nil for a node that is no expression, or one whose value does not matter.
func (l *goLowering) expression(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return New(String, text)
		}
		return New(Number, n.Value)
	case *ast.Ident:
		return l.identifier(n)
	case *ast.ArrayType:
		return New(Name, "bytes") // so that []byte(text) is read like Python's bytes(text)
	case *ast.SelectorExpr:
		return New(Member, n.Sel.Name, l.lower(n.X))
	case *ast.IndexExpr:
		return New(Index, "", l.lower(n.X), l.lower(n.Index))
	case *ast.CallExpr:
		return New(Call, "", append([]*Node{l.lower(n.Fun)}, lowerAll(l, n.Args)...)...)
	case *ast.ParenExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.TypeAssertExpr, *ast.SliceExpr:
		return New(Either, "", l.children(n)...)
	case *ast.BinaryExpr:
		return l.binary(n)
	case *ast.CompositeLit:
		return l.composite(n)
	case *ast.FuncLit:
		return l.function(n.Type, n.Body)
	}
	return nil
}

func (l *goLowering) identifier(n *ast.Ident) *Node {
	isLocal := n.Obj != nil && l.file.Scope.Lookup(n.Name) != n.Obj
	if isLocal {
		return New(Name, fmt.Sprintf("%s#%p", n.Name, n.Obj))
	}
	if module, ok := l.imports[n.Name]; ok {
		return New(Import, module)
	}
	return New(Name, n.Name)
}

func (l *goLowering) binary(n *ast.BinaryExpr) *Node {
	kind := Compute
	switch {
	case n.Op == token.ADD:
		kind = Concat
	case n.Op.Precedence() <= token.EQL.Precedence(): // the comparisons, && and ||
		kind = Compare
	}
	return New(kind, "", l.lower(n.X), l.lower(n.Y))
}

// composite lowers a literal with keys to an Object, and one without to a List.
func (l *goLowering) composite(n *ast.CompositeLit) *Node {
	lowered := New(List, "")
	for _, element := range n.Elts {
		pair, isPair := element.(*ast.KeyValueExpr)
		if !isPair {
			lowered.Kids = append(lowered.Kids, l.lower(element))
			continue
		}
		key := l.lower(pair.Key)
		name, _, _ := strings.Cut(key.Text, "#")
		lowered.Kind = Object
		lowered.Kids = append(lowered.Kids, New(Block, "", key), New(Field, name, l.lower(pair.Value)))
	}
	// A literal of a type such as ServerTool may hold a handler, so it is read as if it were being registered.
	if n.Type != nil && strings.HasSuffix(strings.ToLower(types.ExprString(n.Type)), "tool") {
		return New(Call, "", New(Name, "addTool#"), lowered)
	}
	return lowered
}

func (l *goLowering) function(signature *ast.FuncType, body *ast.BlockStmt) *Node {
	parameters := New(List, "")
	lowered := New(Func, "", parameters)
	for _, field := range signature.Params.List {
		parameters.Kids = append(parameters.Kids, lowerAll(l, field.Names)...)
		if strings.Contains(types.ExprString(field.Type), "CallTool") {
			lowered.Text = Handler
		}
	}
	if body != nil {
		lowered.Kids = append(lowered.Kids, l.lower(body))
	}
	return lowered
}

func (l *goLowering) statement(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.FuncDecl:
		name := n.Name.Name
		if n.Recv != nil {
			name = "." + name // without types, a method is found by its name alone
		}
		return New(Assign, "", New(Name, name), l.function(n.Type, n.Body))
	case *ast.ImportSpec, *ast.TypeSpec:
		return New(Block, "")
	case *ast.ValueSpec:
		return assignAll(lowerAll(l, n.Names), lowerAll(l, n.Values))
	case *ast.AssignStmt:
		targets := lowerAll(l, n.Lhs)
		values := lowerAll(l, n.Rhs)
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE { // += and its like
			values[0] = New(Concat, "", l.lower(n.Lhs[0]), values[0])
		}
		return assignAll(targets, values)
	case *ast.ReturnStmt:
		return New(Return, "", New(Either, "", lowerAll(l, n.Results)...))
	case *ast.IfStmt:
		return New(Block, "", l.lower(n.Init), New(If, "", l.lower(n.Cond), l.lower(n.Body), l.lower(n.Else)))
	case *ast.CaseClause:
		return New(If, "", New(Compare, "", lowerAll(l, n.List)...), New(Block, "", lowerAll(l, n.Body)...))
	case *ast.RangeStmt:
		return New(Block, "", New(Assign, "", l.lower(n.Value), New(Each, "", l.lower(n.X))), l.lower(n.Body))
	}
	return New(Block, "", l.children(n)...)
}

// assignAll gives a call's several results to the first target, since the rest are errors and flags as a rule.
func assignAll(targets, values []*Node) *Node {
	block := New(Block, "")
	for i, target := range targets {
		value := New(Block, "")
		if i < len(values) {
			value = values[i]
		}
		block.Kids = append(block.Kids, New(Assign, "", target, value))
	}
	return block
}

// children lowers the nodes directly under parent.
func (l *goLowering) children(parent ast.Node) []*Node {
	var kids []*Node
	ast.Inspect(parent, func(n ast.Node) bool {
		if n != nil && n != parent {
			kids = append(kids, l.lower(n))
		}
		return n == parent
	})
	return kids
}
