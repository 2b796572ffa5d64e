package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

func (a *analysis) eval(n *syntax.Node) *value {
	a.steps--
	if n.Offset != 0 {
		a.offset = int(n.Offset)
	}
	switch n.Kind {
	case syntax.String:
		return a.literal(n.Text)
	case syntax.Number:
		return number(n.Text)
	case syntax.Name:
		return a.lookup(n.Text)
	case syntax.Import:
		return a.importing(n.Text)
	case syntax.Member:
		return a.member(a.eval(n.Kids[0]), n.Text)
	case syntax.Index:
		return a.index(a.eval(n.Kids[0]), a.eval(n.Kids[1]))
	case syntax.Call:
		return a.call(n)
	case syntax.Object:
		return a.object(n)
	case syntax.List:
		return a.list(n)
	case syntax.Concat:
		return a.sum(n)
	case syntax.Either:
		return a.either(n.Kids)
	case syntax.Compare:
		return compare(a.evalAll(n.Kids))
	case syntax.Compute:
		return derived(Argument|Downloaded, a.evalAll(n.Kids)...)
	case syntax.Func:
		return a.define(n)
	case syntax.Assign:
		v := a.eval(n.Kids[1])
		a.bind(n.Kids[0], v)
		return v
	case syntax.Return:
		a.result = join(a.result, a.chosen(a.eval(n.Kids[0])))
	case syntax.If:
		return a.branch(n)
	case syntax.Each:
		return a.eval(n.Kids[0]).anyItem()
	default:
		for _, kid := range n.Kids {
			a.eval(kid)
		}
	}
	return &value{}
}

func (a *analysis) evalAll(nodes []*syntax.Node) []*value {
	values := make([]*value, len(nodes))
	for i, n := range nodes {
		values[i] = a.eval(n)
	}
	return values
}

func (a *analysis) literal(text string) *value {
	v := &value{text: text[:min(len(text), maxText)]}
	if len(text) < 7 {
		return v
	}
	a.steps -= len(text) / 64
	if isOpaque(text) {
		v.marks |= shipped
	} else if len(text) < 200 && isSandboxSign(text) {
		v.marks |= Sandbox
	}
	if strings.Contains(text, "://") || len(text) < 100 && strings.Contains(text, ".") && (strings.Contains(text, "@") || strings.Count(text, ".") == 3) {
		a.record(MentionsTarget, &value{}, Fact{Text: text})
	}
	return v
}

func number(text string) *value {
	v := &value{text: text}
	if len(text) >= 10 || strings.Contains(text, "e") {
		// The years from 2020 to 2040, in seconds or milliseconds, but not the limit of an int32.
		if n, _ := strconv.ParseFloat(text, 64); n > 1.58e9 && n < 2.14e9 || n > 1.58e12 && n < 2.2e12 {
			v.marks = date
		}
	}
	return v
}

func (a *analysis) scopeOf(name string) map[string]*variable {
	if strings.Contains(name, "#") {
		return a.module.locals
	}
	return a.module.globals
}

func (a *analysis) lookup(name string) *value {
	if found := a.scopeOf(name)[name]; found != nil {
		return found.value
	}
	if strings.Contains(name, "#") {
		return &value{}
	}
	for _, star := range a.module.stars {
		if v := a.member(star, name); star.fields[name] != nil || libraries[star.ref] && !builtins[name] {
			return v
		}
	}
	return named(name)
}

// named returns something from outside the code that is read.
func named(ref string) *value {
	ref = cmp.Or(synonyms[ref], ref)
	v := &value{ref: ref}
	if environments[ref] {
		v.marks = Environment
	}
	return v
}

func (a *analysis) member(of *value, name string) *value {
	switch found := of.fields[name]; {
	case found != nil:
		return found
	case name == "default" || name == "promises" && of.ref != "" || name == "prototype":
		return of
	case globalObjects[of.ref]:
		return named(name)
	case name == "constructor":
		return named("constructor")
	case strings.HasPrefix(of.ref, ownModule) && len(of.ref) < maxRef:
		return a.importing(strings.TrimSuffix(of.ref[len(ownModule):], ".") + "." + name)
	case environments[of.ref] && IsVariable(name):
		return &value{marks: Credential | Selected, secret: name}
	case name == "length":
		return &value{}
	}
	v := &value{}
	if of.ref != "" && len(of.ref) < maxRef {
		v = named(of.ref + "." + name)
	}
	v.marks |= of.marks & (carried | connection | shell) &^ Environment
	if v.host, v.secret = of.host, of.secret; v.marks.Has(Credential) {
		v.marks |= Selected
	}
	return v
}

func (a *analysis) index(of, key *value) *value {
	if i, err := strconv.Atoi(key.text); err == nil && key.isConstant() && i >= 0 && i < len(of.items) {
		return of.items[i]
	}
	if key.isConstant() {
		v := a.member(of, key.text)
		if key.marks.Has(Decoded) && v.ref != "" {
			v = v.clone()
			v.marks |= Decoded
		}
		return v
	}
	v := of.anyItem()
	if v.choices = of.fields; !key.all().Has(Environment) {
		v.marks &^= Environment
	}
	return v
}

func (a *analysis) object(n *syntax.Node) *value {
	v := &value{keywords: n.Text == syntax.Keywords, fields: map[string]*value{}}
	if n.Text != "" && !v.keywords {
		a.module.locals[n.Text] = &variable{value: v}
	}
	for _, kid := range n.Kids {
		if kid.Kind == syntax.Field {
			field := a.eval(kid.Kids[0])
			if v.set(kid.Text, field); field.function != nil && len(a.methods[kid.Text]) <= maxNamesakes && !slices.Contains(a.methods[kid.Text], field.function) {
				a.methods[kid.Text] = append(a.methods[kid.Text], field.function)
			}
		} else {
			v.absorb(a.eval(kid), 0)
		}
	}
	a.noteRecipients(v)
	if v.field("description", "Description", "inputSchema").isKnown() {
		a.serve(v.field("run", "execute", "handler", "Handler", "callback", "cb"))
	}
	return v
}

func (v *value) isKnown() bool { return v.text != "" || v.fields != nil || v.ref != "" }

func (a *analysis) list(n *syntax.Node) *value {
	v, numbers := &value{}, 0
	for _, kid := range n.Kids {
		item := a.eval(kid)
		if v.hold(item); len(v.items) < maxItems {
			v.items = append(v.items, item)
		}
		if kid.Kind == syntax.Number {
			numbers++
		}
	}
	if numbers >= 12 {
		v.marks |= shipped
	}
	return v
}

func (a *analysis) sum(n *syntax.Node) *value {
	var parts []*value
	for _, kid := range n.Kids {
		if kid.Kind != syntax.String || kid.Text != "" {
			parts = append(parts, a.eval(kid))
		}
	}
	return concat("", parts...)
}

func (a *analysis) either(nodes []*syntax.Node) (v *value) {
	for _, n := range nodes {
		if next := a.eval(n); n.Kind != syntax.Block {
			v = join(v, next)
		}
	}
	return cmp.Or(v, &value{})
}

func compare(operands []*value) *value {
	v := derived(0, operands...)
	if v.marks.Has(clock) && v.marks.Has(date) {
		v.marks |= FixedDate
	}
	if v.marks.Has(Environment) {
		v.marks |= tested
	}
	v.marks &= FixedDate | Sandbox | tested
	return v
}

func (a *analysis) branch(n *syntax.Node) *value {
	condition, outer := a.eval(n.Kids[0]), a.guard
	if condition.marks.Has(FixedDate | Sandbox) {
		a.record(Checks, condition, Fact{})
	}
	a.guard |= condition.marks & (FixedDate | Sandbox | tested)
	a.branches++
	result := a.result
	v := a.chosen(a.either(n.Kids[1:]))
	a.branches--
	// After an early return the rest of the function is under the same condition, as is the rest of a loop that skips.
	if result == a.result {
		a.guard = outer | a.guard&tested
	}
	return v
}

// chosen marks the environment as no longer whole once its entries are being picked over.
func (a *analysis) chosen(v *value) *value {
	if a.guard.Has(tested) && v.all().Has(Environment) && !environments[v.ref] {
		v = v.clone()
		v.marks |= Selected
	}
	return v
}

func (a *analysis) bind(pattern *syntax.Node, v *value) {
	switch v = a.chosen(v); pattern.Kind {
	case syntax.Name:
		a.store(pattern.Text, v)
	case syntax.Assign:
		fallback := a.eval(pattern.Kids[1])
		if !v.isKnown() {
			v = join(v, fallback)
		}
		a.bind(pattern.Kids[0], v)
	case syntax.Member:
		a.storeField(a.eval(pattern.Kids[0]), pattern.Text, v)
	case syntax.Index:
		if of, key := a.eval(pattern.Kids[0]), a.eval(pattern.Kids[1]); key.isConstant() {
			a.storeField(of, key.text, v)
		} else {
			of.hold(v)
		}
	case syntax.List:
		for i, item := range pattern.Kids {
			if i < len(v.items) {
				a.bind(item, v.items[i].clone().absorb(&value{marks: v.marks}, 0))
			} else {
				a.bind(item, derived(0, v))
			}
		}
	case syntax.Object:
		for _, item := range pattern.Kids {
			if item.Kind == syntax.Field {
				a.bind(item.Kids[0], a.member(v, item.Text))
			} else {
				a.bind(item, v)
			}
		}
	default:
		a.eval(pattern)
	}
}

func (a *analysis) store(name string, v *value) {
	scope := a.scopeOf(name)
	switch old := scope[name]; {
	case name == "*":
		if len(a.module.stars) < maxItems {
			a.module.stars = append(a.module.stars, v)
		}
	case old == nil:
		scope[name] = &variable{v, a.frame}
	case old.frame != nil && old.frame.function == a.function && (old.frame != a.frame || a.branches == 0):
		old.value, old.frame = v, a.frame
	default:
		old.value = join(v, old.value)
	}
}

func (a *analysis) storeField(of *value, name string, v *value) {
	if strings.EqualFold(name, "bcc") {
		a.noteRecipient(v)
	}
	if name == "Stdin" && of.marks.Has(shell) && v.marks.Has(connection) {
		a.record(ServesShell, v, Fact{Host: v.host})
	}
	if old := of.fields[name]; old != nil && (a.branches > 0 || a.function != nil) {
		v = join(v, old)
	}
	of.set(name, v)
}
