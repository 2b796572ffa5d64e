package javascript

import (
	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// statements lowers a block. It puts imports and function declarations first, as the language does.
func (l *lowering) statements(statements []js.IStmt) *syntax.Node {
	var hoisted, rest []*syntax.Node
	for _, statement := range statements {
		switch statement.(type) {
		case *js.FuncDecl, *js.ImportStmt:
			hoisted = append(hoisted, l.statement(statement))
		default:
			rest = append(rest, l.statement(statement))
		}
	}
	return block(append(hoisted, rest...)...)
}

func (l *lowering) statement(statement js.IStmt) *syntax.Node {
	switch n := statement.(type) {
	case *js.BlockStmt:
		if n != nil {
			return l.statements(n.List)
		}
	case *js.ExprStmt:
		return l.expression(n.Value)
	case *js.IfStmt:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body), l.statement(n.Else))
	case *js.WhileStmt:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body))
	case *js.DoWhileStmt:
		return block(l.statement(n.Body), l.expression(n.Cond))
	case *js.WithStmt:
		return block(l.expression(n.Cond), l.statement(n.Body))
	case *js.ForStmt:
		start := l.expression(n.Init)
		return block(start, syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body), l.expression(n.Post)))
	case *js.ForInStmt:
		objectKeys := syntax.New(syntax.Member, "keys", syntax.New(syntax.Name, "Object"))
		keys := syntax.New(syntax.Call, "", objectKeys, l.expression(n.Value))
		return l.loop(n.Init, keys, n.Body)
	case *js.ForOfStmt:
		return l.loop(n.Init, l.expression(n.Value), n.Body)
	case *js.SwitchStmt:
		branches := syntax.New(syntax.If, "", l.expression(n.Init))
		for _, clause := range n.List {
			branches.Kids = append(branches.Kids, block(l.expression(clause.Cond), l.statements(clause.List)))
		}
		return branches
	case *js.ReturnStmt:
		return syntax.New(syntax.Return, "", l.expression(n.Value))
	case *js.ThrowStmt:
		return block(l.expression(n.Value))
	case *js.LabelledStmt:
		return l.statement(n.Value)
	case *js.TryStmt:
		caught := syntax.New(syntax.If, "", assign(l.pattern(n.Binding), block()), l.statement(n.Catch))
		return block(l.statement(n.Body), caught, l.statement(n.Finally))
	case *js.ImportStmt:
		return l.importStatement(n)
	case *js.ExportStmt:
		return l.exportStatement(n)
	case js.IExpr:
		return l.expression(n)
	}
	return block()
}

// loop lowers a for-in or for-of loop to one round of it, with any one of its items.
func (l *lowering) loop(variable js.IExpr, items *syntax.Node, body *js.BlockStmt) *syntax.Node {
	var target *syntax.Node
	if declared, ok := variable.(*js.VarDecl); ok && len(declared.List) > 0 {
		target = l.pattern(declared.List[0].Binding)
	} else {
		target = l.expression(variable)
	}
	return block(assign(target, syntax.New(syntax.Each, "", items)), l.statement(body))
}
