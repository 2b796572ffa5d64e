package flow

import "vet.invalid/vet/scanners/internal/syntax"

// File is one parsed file.
type File struct {
	Name     string
	Language syntax.Language
	Tree     *syntax.Node
}

// Bounds on following calls with their arguments. Beyond them a function is still read once, on its own.
const (
	maxCallDepth = 24
	maxVariants  = 12 // of one function's arguments
	stepsPerNode = 6
	stepsPerFile = 1000
)

// analysis is the state of one Trace.
type analysis struct {
	*frame // the one that is being read

	modules   map[string]*module // by each name under which they can be imported
	functions map[*syntax.Node]*function
	methods   map[string][]*function // of every class and object, by name
	written   map[fileKey]Taint      // what was downloaded or decoded into each file

	facts    []Fact
	recorded map[Fact]bool

	depth int // of frames
	// steps is what is left of the budget for following calls.
	steps int
	// reserveSteps is a second budget, for calls that pass a secret or a payload, so that padding cannot use it up.
	reserveSteps int
}

// frame is one activation of a function, or of a module.
type frame struct {
	module   *module
	function *function   // nil at the top level of a module
	offset   int         // of the node that is being read
	result   *value      // the join of what it has returned so far
	branches int         // how many conditions are around the node
	guard    Taint       // the taint of those conditions
	defined  []*function // to be read on their own when the frame ends
}

// Trace reads files as one program. complete is false if there were more facts than it keeps.
func Trace(files []File) (facts []Fact, complete bool) {
	budget := stepBudget(files)
	a := &analysis{
		modules:      map[string]*module{},
		functions:    map[*syntax.Node]*function{},
		methods:      map[string][]*function{},
		written:      map[fileKey]Taint{},
		recorded:     map[Fact]bool{},
		steps:        budget,
		reserveSteps: budget,
	}
	modules := newModules(files)
	for _, m := range modules {
		for _, name := range importNames(m.File) {
			a.modules[name] = m
		}
	}
	// Go's declarations have no order, so all are made before any is followed.
	for _, m := range modules {
		if m.Language == syntax.Go {
			a.declare(m)
		}
	}
	for _, m := range modules {
		a.load(m)
	}
	return a.facts, len(a.facts) < maxFacts
}

func stepBudget(files []File) int {
	budget := 0
	for _, file := range files {
		budget += stepsPerFile + stepsPerNode*countNodes(file.Tree)
	}
	return budget
}

func countNodes(n *syntax.Node) int {
	count := 1
	for _, kid := range n.Kids {
		count += countNodes(kid)
	}
	return count
}

// declare binds a module's global names, and leaves the reading of its functions to load.
func (a *analysis) declare(m *module) {
	a.frame = &frame{module: m}
	a.eval(m.Tree)
	for _, f := range a.defined {
		f.queued = false
	}
}

// within does work in a frame, and then reads each function that it defined, called or not.
func (a *analysis) within(inner *frame, work func()) {
	outer := a.frame
	a.frame = inner
	a.depth++
	work()
	a.depth--
	for i := 0; i < len(inner.defined); i++ {
		a.run(inner.defined[i], nil)
	}
	a.frame = outer
}
