package javascript

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/scanners/internal/syntax"
	"vet.invalid/vet/scanners/internal/syntax/syntaxtest"
)

func mustLower(t *testing.T, language syntax.Language, source string) *syntax.Node {
	t.Helper()
	tree, err := Lower(language, []byte(source))
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return tree
}

func checkTrees(t *testing.T, language syntax.Language, trees map[string]string) {
	t.Helper()
	for source, want := range trees {
		if got := syntaxtest.Spell(mustLower(t, language, source)); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", source, got, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	checkTrees(t, syntax.JavaScript, map[string]string{
		`f("a", 1, true, false, null, /a/)`: `call(f "a" 1 1 0 block() block())`,
		`new A(b)`:                          `call(A b)`,
		`a?.b[c]`:                           `index(member:b(a) c)`,
		`a + b + c`:                         `concat(a b c)`,
		`a || b || c`:                       `either(a b c)`,
		`a && b`:                            `if(a b)`,
		`a ? b : c`:                         `if(a b c)`,
		`a === b`:                           `compare(a b)`,
		`a * b`:                             `compute(a b)`,
		`!a`:                                `compare(a)`,
		`!0`:                                `1`,
		`(a, b)`:                            `either(a b)`,
		`a.b += c`:                          `assign(member:b(a) concat(member:b(a) c))`,
		`a[b] += c`:                         `assign(index(a b) c)`,
		"`a${b}c`":                          `concat("a" b "c")`,
		"tag`a`":                            `call(tag concat("a"))`,
		`[a, ...b]`:                         `list(a b)`,
		`({a, "b": c, [d]: e, ...f})`:       `object(field:a(a) field:b(c) d field(e) f)`,
		`({f() { this }})`:                  `object:this#(field:f(func(list() this#)))`,
		`async (a, b = c, ...d) => await a`: `func(list(a# assign(b# c) d#) return(a#))`,
	})
}

func TestStatements(t *testing.T) {
	checkTrees(t, syntax.JavaScript, map[string]string{
		`const {a: [b], ...c} = d`:          `assign(object(c field:a(list(b))) d)`,
		`f(); function f() {}`:              `block(assign(f func(list() block())) call(f))`,
		`if (a) b; else c`:                  `if(a b c)`,
		`while (a) b`:                       `if(a b)`,
		`for (a; b; c) d`:                   `block(a if(b d c))`,
		`for (const a of b) a`:              `block(assign(a# each(b)) a#)`,
		`for (a in b) c`:                    `block(assign(a each(call(member:keys(Object) b))) c)`,
		`switch (a) { case b: c }`:          `if(a block(b c))`,
		`try { a } catch { b } finally {c}`: `block(a if(assign(block() block()) b) c)`,
		`class A extends B { #c = d }`:      `assign(A object:this#(B field:c(d)))`,
		`class A { static { b } }`:          `assign(A object:this#(block() b))`,
		`import a from "m"`:                 `block(import:m() assign(a member:default(import:m())))`,
		`import * as a from "m"`:            `block(import:m() assign(a import:m()))`,
		`import {a as b} from "m"`:          `block(import:m() assign(b member:a(import:m())))`,
		`export default a`:                  `assign(member:default(exports) a)`,
		`export {a as b} from "m"`:          `block(block() assign(member:b(exports) member:a(import:m())))`,
		"#!/usr/bin/env node\nreturn a":     `return(a)`,
	})
}

func TestTypesAndJSXAreCompiledAway(t *testing.T) {
	checkTrees(t, syntax.TypeScript, map[string]string{
		`const a: string = f<B>(c as D)`: `assign(a call(f c))`,
		`interface A { b: string }`:      `block()`,
	})
	checkTrees(t, syntax.JavaScript, map[string]string{
		`<b>{a}</b>`: `call(member:createElement(React) "b" block() a)`,
	})
}

func TestWhatCannotRun(t *testing.T) {
	for source, language := range map[string]syntax.Language{
		`a = {{ name }}`:    syntax.JavaScript,
		`let a: number = 1`: syntax.JavaScript,
		`let a: = 1`:        syntax.TypeScript,
		`<b>{a}</b>`:        syntax.MaybeJavaScript,
	} {
		if _, err := Lower(language, []byte(source)); !errors.Is(err, syntax.ErrCannotRun) {
			t.Errorf("%s as %c: got %v", source, language, err)
		}
	}
}

func TestEachLocalVariableHasANameOfItsOwn(t *testing.T) {
	var names []string
	for _, n := range syntaxtest.Find(mustLower(t, syntax.JavaScript, `(a) => a; (a) => a`), syntax.Name) {
		names = append(names, n.Text)
	}
	if want := []string{"a#0", "a#0", "a#1", "a#1"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestOffsetsAreThoseOfTheSubmittedFile(t *testing.T) {
	for source, language := range map[string]syntax.Language{
		"// é\nlet a = 'here'":                          syntax.JavaScript,
		"type A = string\n\n/* é😀 */ let a: A = 'here'": syntax.TypeScript,
	} {
		got := syntaxtest.Find(mustLower(t, language, source), syntax.String)[0].Offset
		if want := strings.Index(source, "'here'"); int(got) != want {
			t.Errorf("%q: got %d, want %d", source, got, want)
		}
	}
}

func TestCallsWithNoLiteralArePlacedInOrder(t *testing.T) {
	var offsets []int32
	for _, call := range syntaxtest.Find(mustLower(t, syntax.JavaScript, "a;\neval(a);\neval(a)"), syntax.Call) {
		offsets = append(offsets, call.Offset)
	}
	if want := []int32{3, 12}; !slices.Equal(offsets, want) {
		t.Errorf("got %v, want %v", offsets, want)
	}
}

func TestUnescape(t *testing.T) {
	for escaped, want := range map[string]string{
		`plain`:             "plain",
		`\x65\u0076\u{61}l`: "eval",
		`\u{1F600}`:         "😀",
		`a\n\\b`:            "a\n\\b",
		`\e\'\"`:            `e'"`,
		`a\`:                "a",
	} {
		if got := unescape([]byte(escaped)); got != want {
			t.Errorf("%s: got %q, want %q", escaped, got, want)
		}
	}
}
