package flow

import (
	"path"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// Deed is something that code does.
type Deed int

// The deeds.
const (
	Sends          Deed = iota // to the network, at Host if that is written in the code
	Evaluates                  // text, as code
	RunsCommand                // Text, through a shell
	RunsFile                   // one that the same code wrote
	ServesShell                // joins a shell to a socket
	ReadsSecret                // the credential file at Secret
	Loads                      // the module Text, whose name was decoded
	CopiesMail                 // to the address Text
	Checks                     // branches on a FixedDate or a Sandbox
	MentionsTarget             // has a URL or an address in the literal Text
)

// Fact is one deed, with what is known of the value that it was done with.
type Fact struct {
	Deed               Deed
	File, Offset       int
	Marks              Mark
	Guard              Mark // the marks of the conditions under which it is done
	Text, Host, Secret string
	HostIsDecoded      bool
}

// File is one parsed file.
type File struct {
	Name     string
	Language syntax.Language
	Tree     *syntax.Node
}

type module struct {
	File
	index   int
	globals map[string]*variable // shared by the files of a Go package
	locals  map[string]*variable
	stars   []*value // the modules of which it imports every name
	exports *value
	loaded  bool
}

type variable struct {
	value *value
	frame *frame
}

// frame is one activation of a function, or of a module.
type frame struct {
	module   *module
	function *function
	result   *value
	branches int
	guard    Mark
	defined  []*function
	offset   int
}

// Bounds on following calls with their arguments. Beyond them a function is still read once, on its own.
const maxCallDepth, maxVariants, stepsPerNode, maxFacts = 24, 12, 6, 200_000

type analysis struct {
	*frame
	modules   map[string]*module
	functions map[*syntax.Node]*function
	methods   map[string][]*function // of every class and object, by name
	written   map[any]Mark           // by path, or where that is unknown by its value
	facts     []Fact
	seen      map[Fact]bool
	depth     int
	steps     int // left for following calls
	graveLeft int // the same, kept for secrets and payloads so that padding cannot use it up
}

// Trace reads files as one program. complete is false if there were more facts than it keeps.
func Trace(files []File) (facts []Fact, complete bool) {
	a := &analysis{
		methods: map[string][]*function{}, modules: map[string]*module{}, functions: map[*syntax.Node]*function{}, written: map[any]Mark{}, seen: map[Fact]bool{},
	}
	packages := map[string]map[string]*variable{}
	var modules []*module
	for i, file := range files {
		m := &module{File: file, index: i, globals: map[string]*variable{}, locals: map[string]*variable{}, exports: &value{}}
		if folder := path.Dir(file.Name); file.Language == syntax.Go {
			if packages[folder] == nil {
				packages[folder] = m.globals
			}
			m.globals = packages[folder]
		}
		modules, a.steps = append(modules, m), a.steps+stepsPerNode*size(file.Tree)+1000
		for _, name := range namesOf(file) {
			a.modules[name] = m
		}
	}
	a.graveLeft = a.steps
	// Go's declarations have no order, so all are made before any is followed.
	for _, m := range modules {
		if m.Language == syntax.Go {
			a.frame = &frame{module: m}
			a.eval(m.Tree)
			for _, f := range a.defined {
				f.queued = false
			}
		}
	}
	for _, m := range modules {
		a.load(m)
	}
	return a.facts, len(a.facts) < maxFacts
}

func size(n *syntax.Node) int {
	total := 1
	for _, kid := range n.Kids {
		total += size(kid)
	}
	return total
}

// namesOf returns the names under which other files import a file.
func namesOf(file File) []string {
	bare := strings.TrimSuffix(file.Name, path.Ext(file.Name))
	if base := path.Base(bare); base == "index" || base == "__init__" || file.Language == syntax.Go {
		bare = path.Dir(bare)
	}
	switch file.Language {
	case syntax.Python, syntax.Go:
		return []string{string(file.Language) + bare}
	case syntax.MaybeJavaScript:
		return []string{file.Name}
	}
	return []string{file.Name, bare, strings.TrimSuffix(file.Name, path.Ext(file.Name))}
}

func (a *analysis) load(m *module) {
	if m.loaded || a.depth > maxCallDepth {
		return
	}
	m.loaded = true
	if m.Language != syntax.Python && m.Language != syntax.Go {
		m.globals["exports"] = &variable{value: m.exports}
		m.globals["module"] = &variable{value: &value{ref: "module", fields: map[string]*value{"exports": m.exports}}}
	}
	a.within(&frame{module: m}, func() { a.eval(m.Tree) })
	if commonJS := m.globals["module"]; commonJS != nil && commonJS.value.fields["exports"] != nil {
		m.exports = commonJS.value.fields["exports"]
	}
	for name, global := range m.globals {
		if m.exports.fields == nil {
			m.exports.fields = map[string]*value{}
		}
		if m.exports.fields[name] == nil {
			m.exports.fields[name] = global.value
		}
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

func (a *analysis) importing(name string) *value {
	if m := a.resolve(name); m != nil {
		a.load(m)
		if a.module.Language == syntax.Python {
			exports := m.exports.clone()
			exports.ref = ownModule + name
			return exports
		}
		return m.exports
	}
	if a.module.Language == syntax.Python && strings.HasPrefix(name, ".") {
		return &value{ref: ownModule + name}
	}
	return named(strings.TrimPrefix(name, "node:"))
}

// ownModule begins the ref of a Python package that is being read, whose members may be modules.
const ownModule = "own:"

func (a *analysis) resolve(name string) *module {
	folder, language := path.Dir(a.module.Name), a.module.Language
	switch {
	case language == syntax.Python:
		bare := strings.TrimLeft(name, ".")
		// A file of the package must not pass for the library's own module.
		if root, _, _ := strings.Cut(name, "."); libraries[root] {
			return nil
		}
		for range len(name) - len(bare) - 1 {
			folder = path.Dir(folder)
		}
		for ; ; folder = path.Dir(folder) {
			if m := a.modules[string(language)+path.Join(folder, strings.ReplaceAll(bare, ".", "/"))]; m != nil || bare != name || folder == "." {
				return m
			}
		}
	case language == syntax.Go:
		for rest, found := name, !libraries[name]; found; {
			if _, rest, found = strings.Cut(rest, "/"); found && a.modules[string(language)+rest] != nil {
				return a.modules[string(language)+rest]
			}
		}
	case strings.HasPrefix(name, "."):
		whole := path.Join(folder, name)
		if m := a.modules[whole]; m != nil {
			return m
		}
		return a.modules[strings.TrimSuffix(whole, path.Ext(whole))]
	}
	return nil
}

func (a *analysis) record(deed Deed, with *value, fact Fact) {
	fact.Deed, fact.File, fact.Offset, fact.Guard = deed, a.module.index, a.offset, a.guard&(FixedDate|Sandbox)
	if fact.Marks = with.all() & carried; fact.Marks.Has(Credential) {
		fact.Secret = with.secret
	}
	if !a.seen[fact] && len(a.facts) < maxFacts {
		a.seen[fact], a.facts = true, append(a.facts, fact)
	}
}
