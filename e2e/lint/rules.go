//go:build ruleguard

// Package lint holds the rules of plain code that no ready-made linter has. gocritic applies them.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func choiceByMap(m dsl.Matcher) {
	m.Match(`map[$key]$_{$*_}`, `make(map[$key]$_, $*_)`).
		Where(m["key"].Type.Underlying().Is("bool")).
		Report("write a choice as an if, or as a function with a name")
}

func orOverErrors(m dsl.Matcher) {
	m.Match(`cmp.Or($*_)`).
		Where(m["$$"].Type.Implements("error")).
		Report("cmp.Or runs each step although the one before has failed: check each error, or use errors.Join")
}

func severalAssignments(m dsl.Matcher) {
	m.Match(`$a, $b, $*_ = $x, $y, $*_`, `$a, $b, $*_ := $x, $y, $*_`).
		Where(m["a"].Text != m["y"].Text || m["b"].Text != m["x"].Text).
		Report("write one assignment a line; only a swap needs two")
}

func statementHiddenInIf(m dsl.Matcher) {
	m.Match(`if $x = $_; $condition { $*_ }`, `if $x = $_; $condition { $*_ } else { $*_ }`).
		Where(!m["condition"].Contains("$x")).
		Report("this assignment has nothing to do with the condition: give it a line of its own")
}

func errorCheckedLater(m dsl.Matcher) {
	m.Match(`if err == nil { err = $_ }`, `if err == nil { $_, err = $_ }`).
		Report("return an error where it arises, and then take the next step")
}
