package toolschema

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// The validator tries every way through a schema, and keeps the errors of each. A union that refers to itself has
// exponentially many. So each step from a schema to a part of it goes through a checker, which counts the step,
// remembers what a reference gave for a value, and passes on only the errors that say most.

// The bounds on one check.
const (
	maxWork     = 10_000_000
	stepWork    = 10 // so there are at most a million steps
	failureWork = 30
	levelWork   = 4 // for each level of a failure's depth in the value, since an error holds its path
	maxNesting  = 4000
	maxTime     = 10 * time.Second // for steps that are slow, such as a pattern over a long text
	maxCauses   = 5
)

type failure = jsonschema.ValidationError

// checker checks values against one schema.
type checker struct {
	root      *jsonschema.Schema
	remembers bool

	lock     sync.Mutex // is held during a check, whose state the rest is
	work     int
	nesting  int
	deadline time.Time
	known    map[visit][]*failure
}

// visit is a part of the schema, and a part of the value that was checked against it.
type visit struct {
	schema *jsonschema.Schema
	value  any
}

func newChecker(root *jsonschema.Schema, remembers bool) *checker {
	c := &checker{root: root, remembers: remembers}
	interpose(root, c)
	return c
}

// check returns the ways in which a value breaks the schema, or ErrTooComplex.
func (c *checker) check(value any) (causes []*failure, err error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.work = 0
	c.nesting = 0
	c.deadline = time.Now().Add(maxTime)
	c.known = map[visit][]*failure{}
	// The validator has no way to be stopped, so a step that is one too many panics.
	defer func() {
		c.known = nil
		if stopped := recover(); stopped != nil {
			causes = nil
			err = ErrTooComplex
		}
	}()
	return deepestCauses(c.root.Validate(value)), nil
}

// step is the way from a schema to one of its parts. It implements jsonschema.SchemaExt.
type step struct {
	checker     *checker
	to          *jsonschema.Schema
	isReference bool
}

func (s step) Validate(ctx *jsonschema.ValidatorContext, value any) {
	c := s.checker
	c.work += stepWork
	if c.work > maxWork || c.nesting > maxNesting || time.Now().After(c.deadline) {
		panic(ErrTooComplex)
	}
	if causes := s.causes(ctx, value); len(causes) > 0 {
		c.work += failureWork + levelWork*len(ctx.ValueLocation())
		ctx.AddErrors(causes, &kind.AllOf{})
	}
}

func (s step) causes(ctx *jsonschema.ValidatorContext, value any) []*failure {
	c := s.checker
	key := visit{schema: s.to, value: identityOf(value)}
	remembers := s.isReference && c.remembers // only by references can two ways lead to one part
	if remembers {
		if causes, isKnown := c.known[key]; isKnown {
			return causes
		}
	}
	c.nesting++
	causes := deepestCauses(ctx.Validate(s.to, value, nil))
	c.nesting--
	if remembers {
		c.work += failureWork // for the memory
		c.known[key] = causes
	}
	return causes
}

// identityOf returns something that can be compared, and that is the same only for equal values.
func identityOf(value any) any {
	switch value.(type) {
	case map[string]any, []any:
		return reflect.ValueOf(value).UnsafePointer()
	}
	return value
}

// deepestCauses returns the first causes of a failure, the deepest first. Of a union's members, the one that got
// furthest into the value is most likely the one that was meant.
func deepestCauses(err error) []*failure {
	var top *failure
	if !errors.As(err, &top) {
		return nil
	}
	var causes []*failure
	var collect func(*failure)
	collect = func(f *failure) {
		for _, cause := range f.Causes {
			collect(cause)
		}
		if len(f.Causes) > 0 || slices.Contains(causes, f) {
			return
		}
		causes = append(causes, f)
		slices.SortStableFunc(causes, func(a, b *failure) int {
			return len(b.InstanceLocation) - len(a.InstanceLocation)
		})
		causes = causes[:min(len(causes), maxCauses)]
	}
	collect(top)
	return causes
}
