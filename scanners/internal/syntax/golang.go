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

type goLowering struct {
	file    *ast.File
	imports map[string]string
	depth   int
	tooDeep bool
}

func lowerGo(source []byte) (*Node, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil, ErrCannotRun
	}
	l, root := &goLowering{file: file, imports: map[string]string{}}, New(Block, "")
	for _, spec := range file.Imports {
		module, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(module)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if l.imports[name] = module; name == "." {
			root.Kids = append(root.Kids, New(Assign, "", New(Name, "*"), New(Import, module)))
		}
	}
	if root.Kids = append(root.Kids, lowerAll(l, file.Decls)...); l.tooDeep {
		return nil, ErrTooDeep
	}
	return root, nil
}

func lowerAll[T ast.Node](l *goLowering, nodes []T) (lowered []*Node) {
	for _, n := range nodes {
		lowered = append(lowered, l.lower(n))
	}
	return lowered
}

func (l *goLowering) lower(n ast.Node) *Node {
	if l.tooDeep = l.tooDeep || l.depth > MaxDepth/3; n == nil || l.tooDeep {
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

func (l *goLowering) expression(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return New(String, text)
		}
		return New(Number, n.Value)
	case *ast.Ident:
		if n.Obj != nil && l.file.Scope.Lookup(n.Name) != n.Obj {
			return New(Name, fmt.Sprintf("%s#%p", n.Name, n.Obj))
		} else if module, ok := l.imports[n.Name]; ok {
			return New(Import, module)
		}
		return New(Name, n.Name)
	case *ast.ArrayType:
		return New(Name, "bytes")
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

func (l *goLowering) binary(n *ast.BinaryExpr) *Node {
	kind := Compute
	if n.Op == token.ADD {
		kind = Concat
	} else if n.Op.Precedence() <= token.EQL.Precedence() {
		kind = Compare
	}
	return New(kind, "", l.lower(n.X), l.lower(n.Y))
}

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
		lowered.Kind, lowered.Kids = Object, append(lowered.Kids, New(Block, "", key), New(Field, name, l.lower(pair.Value)))
	}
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
		targets, values := lowerAll(l, n.Lhs), lowerAll(l, n.Rhs)
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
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

func (l *goLowering) children(parent ast.Node) (kids []*Node) {
	ast.Inspect(parent, func(n ast.Node) bool {
		if n != nil && n != parent {
			kids = append(kids, l.lower(n))
		}
		return n == parent
	})
	return kids
}
