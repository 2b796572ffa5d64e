package syntax_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/scanners/internal/syntax"
	"vet.invalid/vet/scanners/internal/syntax/syntaxtest"
)

func parseGo(source string) (*syntax.Node, error) {
	return new(syntax.Parser).Parse(context.Background(), syntax.Go, []byte(source))
}

func TestGoStatements(t *testing.T) {
	for source, want := range map[string]string{
		`f("a", 1)`:                  `call(f "a" 1)`,
		`run.Command(a[0])`:          `call(member:Command(import:os/exec()) index(a 0))`,
		`x = a + b*c`:                `assign(x concat(a compute(b c)))`,
		`x = a < b && c`:             `assign(x compare(compare(a b) c))`,
		`x += "a"`:                   `assign(x concat(x "a"))`,
		`x, err := f()`:              `block(assign(x# call(f)) assign(err# block()))`,
		`run := 1`:                   `assign(run# 1)`,
		`x = &a`:                     `assign(x either(a))`,
		`x = []byte(a)`:              `assign(x call(bytes a))`,
		`x = []string{a, b}`:         `assign(x list(a b))`,
		`x = T{Key: a}`:              `assign(x object(Key field:Key(a)))`,
		`x = ServerTool{a}`:          `assign(x call(addTool# list(a)))`,
		`x = func(a, b int) {}`:      `assign(x func(list(a# b#) block()))`,
		`x = func(r CallToolReq) {}`: `assign(x func:handler(list(r#) block()))`,
		`if a { b() } else { c() }`:  `block(block() if(a call(b) call(c)))`,
		`switch { case a: b() }`:     `if(compare(a) call(b))`,
		`for _, x = range a {}`:      `block(assign(x each(a)) block())`,
		`return a, b`:                `return(either(a b))`,
	} {
		tree, err := parseGo(`package p; import run "os/exec"; func main() {` + source + `}`)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		body := syntaxtest.Find(tree, syntax.Func)[0].Kids[1]
		if got := syntaxtest.Spell(body); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", source, got, want)
		}
	}
}

func TestGoDeclarations(t *testing.T) {
	for source, want := range map[string]string{
		`const a = "b"`:    `assign(a "b")`,
		`func f()`:         `assign(f func(list()))`,
		`func (T) f()`:     `assign(.f func(list()))`,
		`import . "os"`:    `block(assign(* import:os()) block())`,
		`type T struct{A}`: `block()`,
	} {
		tree, err := parseGo("package p; " + source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got := syntaxtest.Spell(tree); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", source, got, want)
		}
	}
}

func TestGoOffsetsAreInBytes(t *testing.T) {
	const source = "package p\n\n// é\nvar a = \"here\""
	tree, err := parseGo(source)
	if err != nil {
		t.Fatal(err)
	}
	if got := syntaxtest.Find(tree, syntax.String)[0].Offset; int(got) != strings.Index(source, `"here"`) {
		t.Errorf("got the offset %d", got)
	}
}

func TestGoThatCannotBeLowered(t *testing.T) {
	if _, err := parseGo("package {{.Name}}"); !errors.Is(err, syntax.ErrCannotRun) {
		t.Errorf("a template: got %v", err)
	}
	deep := "package p; var a = 1" + strings.Repeat("+1", syntax.MaxDepth)
	if _, err := parseGo(deep); !errors.Is(err, syntax.ErrTooDeep) {
		t.Errorf("a long sum: got %v", err)
	}
}

func TestPython(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	parser := &syntax.Parser{Python: "python3"}
	defer parser.Close()
	for source, want := range map[string]string{
		`f("a", b"c", True, None)`:    `call(f "a" "c" 1 block())`,
		`"a docstring"`:               `block()`,
		`f(a, b=c, **d)`:              `call(f a object:keywords(field:b(c) either(d)))`,
		`x = {"a": b}`:                `assign(x object(field:a(b)))`,
		`a + b + c`:                   `concat(a b c)`,
		`a / b`:                       `concat(a "/" b)`,
		`a - b`:                       `compute(a b)`,
		`f"a{b}"`:                     `concat("a" either(b))`,
		`a.b[c]`:                      `index(member:b(a) c)`,
		`a[::-1]`:                     `call(member:reverse(a) compare(1))`,
		`a += b`:                      `assign(a concat(a b))`,
		`a = b = c`:                   `assign(b assign(a c))`,
		`a if b else c`:               `if(b a c)`,
		`for a in b: c`:               `block(assign(a each(b)) c)`,
		`[a for a in b if c]`:         `either(assign(a each(b)) if(compare(c) list(a)))`,
		`with a as b: c`:              `block(assign(b a) c)`,
		`import a.b`:                  `assign(a import:a())`,
		`import a.b as c`:             `assign(c import:a.b())`,
		`from ..a import b as c`:      `assign(c member:b(import:..a()))`,
		`lambda a, b=c: a`:            `func(list(a# assign(b# c)) return(a#))`,
		`async def f(): a = b`:        `assign(f func(list() assign(a# b)))`,
		`def f(): global a; a = b`:    `assign(f func(list() block() assign(a b)))`,
		"@d\ndef f(): a":              `assign(f either(assign(f# func(list() a)) call(d f#)))`,
		"class A(B):\n def f(self):a": `assign(A object:self#(B field:f(func(list() a))))`,
	} {
		tree, err := parser.Parse(context.Background(), syntax.Python, []byte(source))
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got := syntaxtest.Spell(tree); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", source, got, want)
		}
	}
	_, err := parser.Parse(context.Background(), syntax.Python, []byte("print 'old'"))
	if !errors.Is(err, syntax.ErrCannotRun) {
		t.Errorf("Python 2: got %v", err)
	}
}

func TestPythonCannotRunWithNoInterpreter(t *testing.T) {
	_, err := new(syntax.Parser).Parse(context.Background(), syntax.Python, []byte("a = 1"))
	if !errors.Is(err, syntax.ErrCannotRun) {
		t.Errorf("got %v", err)
	}
}
