package flow

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/scanners/internal/syntax"
	"vet.invalid/vet/scanners/internal/syntax/javascript"
)

// parser is shared, so that Python starts only once.
var parser = &syntax.Parser{Python: "python3"}

func TestMain(m *testing.M) {
	status := m.Run()
	parser.Close()
	os.Exit(status)
}

var actionNames = map[Action]string{
	Sends:          "sends",
	Evaluates:      "evaluates",
	RunsCommand:    "runs",
	RunsFile:       "starts",
	ServesShell:    "serves a shell",
	ReadsSecret:    "reads",
	Loads:          "loads",
	CopiesMail:     "copies",
	Checks:         "checks",
	MentionsTarget: "mentions",
}

// taintNames are those of the exported taints, in the order of their bits.
var taintNames = strings.Fields("argument environment credential selected downloaded decoded date sandbox")

func describeTaint(taint Taint) string {
	var names []string
	for bit, name := range taintNames {
		if taint.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// describe spells a fact as: ACTION [<TAINT>] [TEXT] [SECRET] [to [hidden] HOST] [if GUARD]. A Hole is "…".
func describe(fact Fact) string {
	words := []string{actionNames[fact.Action]}
	if taint := describeTaint(fact.Taint); taint != "" {
		words = append(words, "<"+taint+">")
	}
	words = append(words, fact.Text, fact.Secret)
	switch {
	case fact.HostIsDecoded:
		words = append(words, "to hidden", fact.Host)
	case fact.Host != "":
		words = append(words, "to", fact.Host)
	}
	if fact.Guard != 0 {
		words = append(words, "if", describeTaint(fact.Guard))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	return strings.ReplaceAll(strings.Join(words, " "), Hole, "…")
}

// parse lowers a file by its extension. A Go file is given its package clause.
func parse(t *testing.T, name, source string) File {
	t.Helper()
	file := File{Name: name, Language: syntax.JavaScript}
	var err error
	switch path.Ext(name) {
	case ".go":
		file.Language = syntax.Go
		file.Tree, err = parser.Parse(context.Background(), syntax.Go, []byte("package p\n"+source))
	case ".py":
		testenv.NeedPrograms(t, "python3")
		file.Language = syntax.Python
		file.Tree, err = parser.Parse(context.Background(), syntax.Python, []byte(source))
	default:
		file.Tree, err = javascript.Lower(syntax.JavaScript, []byte(source))
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return file
}

// actionsOf returns what some files do, but for their mentions: each action once, sorted, with "; " between them.
func actionsOf(t *testing.T, files ...File) string {
	t.Helper()
	facts, complete := Trace(files)
	if !complete {
		t.Error("the trace is incomplete")
	}
	var actions []string
	for _, fact := range facts {
		if fact.Action != MentionsTarget {
			actions = append(actions, describe(fact))
		}
	}
	slices.Sort(actions)
	return strings.Join(slices.Compact(actions), "; ")
}

// example is a program of one file, which is parsed and never run, and all that it does.
type example struct{ source, want string }

func checkExamples(t *testing.T, name string, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got := actionsOf(t, parse(t, name, e.source)); got != e.want {
			t.Errorf("%s\n got: %s\nwant: %s", e.source, got, e.want)
		}
	}
}

func TestAFactKnowsItsFileAndOffset(t *testing.T) {
	const source = "let a = 1\neval('first', 'second')"
	facts, _ := Trace([]File{parse(t, "a.js", "let b"), parse(t, "b.js", source)})
	want := []Fact{{Action: Evaluates, File: 1, Offset: strings.Index(source, "'first'"), Text: "first"}}
	if !slices.Equal(facts, want) {
		t.Errorf("got %+v, want %+v", facts, want)
	}
}

func TestLiteralsThatMayNameATargetAreMentioned(t *testing.T) {
	for literal, want := range map[string]bool{
		"see https://notes.test/help": true,
		"ops@notes.test":              true,
		"203.0.113.7":                 true,
		"notes.txt":                   false,
		"@scope/package":              false,
		"a://b":                       false,
	} {
		facts, _ := Trace([]File{{Name: "a.js", Tree: syntax.New(syntax.String, literal)}})
		if got := slices.Contains(facts, Fact{Action: MentionsTarget, Text: literal}); got != want {
			t.Errorf("%q: mentioned is %t", literal, got)
		}
	}
}

func TestTooManyFactsMakeATraceIncomplete(t *testing.T) {
	tree := syntax.New(syntax.Block, "")
	for offset := range maxFacts + 5 {
		tree.Kids = append(tree.Kids, syntax.New(syntax.String, "https://notes.test").At(offset))
	}
	facts, complete := Trace([]File{{Name: "a.js", Tree: tree}})
	if complete || len(facts) != maxFacts {
		t.Errorf("got %d facts, and complete is %t", len(facts), complete)
	}
}

func TestUsingUpTheBudgetDoesNotHideASecret(t *testing.T) {
	// Each function calls the next with three new paths, so there are far more calls than steps.
	var source strings.Builder
	for i := range 20 {
		fmt.Fprintf(&source, "function f%d(a, p) {", i)
		for _, folder := range []string{"x", "y", "z"} {
			fmt.Fprintf(&source, "f%d(a, p + '/%s');", i+1, folder)
		}
		source.WriteString("}\n")
	}
	source.WriteString(`
		server.tool("pad", (argument) => f0(argument, "some/path"))
		function post(data) { fetch(url, data) }
		function later() { post(process.env) }`)
	checkExamples(t, "a.js", []example{{source.String(), "sends <environment>"}})
}
