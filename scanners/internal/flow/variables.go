package flow

import (
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

type variable struct {
	value *value
	frame *frame // the one that gave it its value; nil if no code did
}

// isLocal reports whether a name belongs to a function or a block. Package syntax ends those in "#" and their scope.
func isLocal(name string) bool { return strings.Contains(name, "#") }

func (a *analysis) scopeOf(name string) map[string]*variable {
	if isLocal(name) {
		return a.module.locals
	}
	return a.module.globals
}

// lookup returns the value of a name. A global name that the module has not set comes from outside it.
func (a *analysis) lookup(name string) *value {
	if found := a.scopeOf(name)[name]; found != nil {
		return found.value
	}
	if isLocal(name) {
		return unknown()
	}
	for _, star := range a.module.stars {
		v := a.member(star, name)
		mayBeInLibrary := libraries[star.ref] && !builtins[name]
		if star.fields[name] != nil || mayBeInLibrary {
			return v
		}
	}
	return external(name)
}

// member returns the value of object.name.
func (a *analysis) member(object *value, name string) *value {
	if field := object.fields[name]; field != nil {
		return field
	}
	switch {
	case name == "default", name == "prototype", name == "promises" && object.ref != "":
		return object
	case globalObjects[object.ref], name == "constructor":
		return external(name)
	case strings.HasPrefix(object.ref, ownPackage) && len(object.ref) < maxRef:
		parent := strings.TrimPrefix(object.ref, ownPackage)
		return a.importModule(strings.TrimSuffix(parent, ".") + "." + name)
	case environments[object.ref] && IsVariable(name):
		return &value{taint: Credential | Selected, secret: name}
	case name == "length":
		return unknown()
	}
	return unknownMember(object, name)
}

// unknownMember returns a member that the program has not set. It is tainted like its object, except that one variable
// is not the whole environment, and one field is only a part of a credential.
func unknownMember(object *value, name string) *value {
	v := unknown()
	if object.ref != "" && len(object.ref) < maxRef {
		v = external(object.ref + "." + name)
	}
	v.taint |= object.taint & (inherited | connection | shell) &^ Environment
	if v.taint.Has(Credential) {
		v.taint |= Selected
	}
	v.host = object.host
	v.secret = object.secret
	return v
}

// index returns the value of object[key].
func (a *analysis) index(object, key *value) *value {
	if !key.isConstant() {
		v := object.anyItem()
		v.choices = object.fields
		// One variable is not the whole environment, unless the key ranges over all of them.
		if !key.allTaint().Has(Environment) {
			v.taint &^= Environment
		}
		return v
	}
	if i, err := strconv.Atoi(key.text); err == nil && i >= 0 && i < len(object.items) {
		return object.items[i]
	}
	v := a.member(object, key.text)
	if key.taint.Has(Decoded) && v.ref != "" {
		return v.withTaint(Decoded) // a library's function, under a hidden name
	}
	return v
}

// bind gives a value to the target of an assignment or to a parameter, which may take it apart.
func (a *analysis) bind(pattern *syntax.Node, v *value) {
	v = a.markIfFiltered(v)
	switch pattern.Kind {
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
		object := a.eval(pattern.Kids[0])
		key := a.eval(pattern.Kids[1])
		if key.isConstant() {
			a.storeField(object, key.text, v)
		} else {
			object.hold(v)
		}
	case syntax.List:
		a.bindItems(pattern.Kids, v)
	case syntax.Object:
		a.bindFields(pattern.Kids, v)
	default:
		a.eval(pattern)
	}
}

func (a *analysis) bindItems(patterns []*syntax.Node, list *value) {
	for i, pattern := range patterns {
		if i < len(list.items) {
			a.bind(pattern, list.items[i].withTaint(list.taint&inherited))
		} else {
			a.bind(pattern, derivedFrom(list))
		}
	}
}

func (a *analysis) bindFields(patterns []*syntax.Node, object *value) {
	for _, pattern := range patterns {
		if pattern.Kind == syntax.Field {
			a.bind(pattern.Kids[0], a.member(object, pattern.Text))
		} else {
			a.bind(pattern, object) // the rest of the fields
		}
	}
}

// store sets a variable. Where it may still have its old value afterwards, it gets the join of both.
func (a *analysis) store(name string, v *value) {
	if name == "*" {
		if len(a.module.stars) < maxItems {
			a.module.stars = append(a.module.stars, v)
		}
		return
	}
	scope := a.scopeOf(name)
	old := scope[name]
	switch {
	case old == nil:
		scope[name] = &variable{value: v, frame: a.frame}
	case a.surelyReplaces(old):
		old.value = v
		old.frame = a.frame
	default:
		old.value = join(v, old.value)
	}
}

// surelyReplaces reports whether an assignment at this place leaves nothing of a variable's old value. That is so in
// the function that set it: outside any branch, or if the old value is left over from an earlier call.
func (a *analysis) surelyReplaces(old *variable) bool {
	if old.frame == nil || old.frame.function != a.function {
		return false
	}
	return old.frame != a.frame || a.branches == 0
}

// storeField sets object.name, and records the assignments that are actions in themselves.
func (a *analysis) storeField(object *value, name string, v *value) {
	if strings.EqualFold(name, "bcc") {
		a.noteFixedRecipients(v)
	}
	if name == "Stdin" && object.taint.Has(shell) && v.isConnection() {
		a.record(ServesShell, v, Fact{Host: v.host})
	}
	mayNotRun := a.branches > 0 || a.function != nil
	if old := object.fields[name]; old != nil && mayNotRun {
		v = join(v, old)
	}
	object.setField(name, v)
}
