package syntax

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
)

// TestMain lets the test program serve as a worker.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "worker" {
		if err := Serve(os.Stdin, os.Stdout, fakeLower); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// fakeLower does as its source says, or else gives back the language and the source as a String.
func fakeLower(language Language, source []byte) (*Node, error) {
	switch text := string(source); {
	case text == "crash":
		os.Exit(1)
	case text == "fail":
		return nil, errors.New("it has failed")
	case strings.HasPrefix(text, "refuse"):
		return nil, ErrCannotRun
	}
	return New(String, string(language)+" "+string(source)), nil
}

func newFakeParser(t *testing.T) *Parser {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	parser := &Parser{Worker: []string{self, "worker"}}
	t.Cleanup(parser.Close)
	return parser
}

// outcome returns the text of a tree, or of the error in its place.
func outcome(tree *Node, err error) string {
	if err != nil {
		return err.Error()
	}
	return tree.Text
}

func TestABadFileCostsOnlyItself(t *testing.T) {
	parser := newFakeParser(t)
	for _, c := range []struct{ source, want string }{
		{"one", "t one"},
		{"refuse", "it cannot run here"},
		{"fail", "it has failed"},
		{"two", "t two"},
		{"crash", "it is too much for its parser"},
		{"three", "t three"},
	} {
		if got := outcome(parser.Parse(context.Background(), TypeScript, []byte(c.source))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.source, got, c.want)
		}
	}
}

func TestAWorkerThatCannotStart(t *testing.T) {
	parser := &Parser{Worker: []string{filepath.Join(t.TempDir(), "missing")}}
	_, err := parser.Parse(context.Background(), JavaScript, []byte("a"))
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWhatOnlyNodeCanParseIsNotDismissed(t *testing.T) {
	testenv.NeedPrograms(t, "node")
	parser := newFakeParser(t)
	parser.Node = "node"
	for source, want := range map[string]string{
		"refuse()": "it has syntax that Node accepts and vet does not",
		"refuse(":  "it cannot run here",
	} {
		if got := outcome(parser.Parse(context.Background(), JavaScript, []byte(source))); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
