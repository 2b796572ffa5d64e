package javascript

import (
	"strconv"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// lowering turns the syntax tree of one file into syntax.Nodes.
type lowering struct {
	source  []byte
	names   map[*js.Var]string // the name that each variable has been given
	this    string             // the name of what "this" means here
	objects int                // how many objects and classes have been given such a name
	reached int                // the furthest offset of a literal or a call so far
}

// block returns a Block. With no kids it stands for code that is absent or does not matter.
func block(kids ...*syntax.Node) *syntax.Node { return syntax.New(syntax.Block, "", kids...) }

func assign(target, value *syntax.Node) *syntax.Node {
	return syntax.New(syntax.Assign, "", target, value)
}

// name gives each local variable a name of its own. It leaves the names of the module's own scope bare, since imports
// and exports name them by text.
func (l *lowering) name(v *js.Var) *syntax.Node {
	for v.Link != nil {
		v = v.Link
	}
	name, known := l.names[v]
	if !known {
		name = unescape(v.Data)
		if v.Decl != js.NoDecl {
			name += "#" + strconv.Itoa(len(l.names))
		}
		l.names[v] = name
	}
	return syntax.New(syntax.Name, name)
}
