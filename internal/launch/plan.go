package launch

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

// Plan is a launch that may still be amended, and the shape of each credential that it refers to.
type Plan struct {
	Launch
	Shapes map[string]credential.Shape
	// IsPlanted tells the variables for which the sandbox has a decoy. A server does not get a stand-in for one of
	// those merely because its code reads it, since a thief's code does that too.
	IsPlanted func(name string) bool
	Settled   bool // no more settings are to be tried for the sake of its tools

	hints func() hints
	// mask, if set, gives what is written in a credential's place. Otherwise a reference is.
	mask func(name, value string) string
}

func emptyPlan() *Plan {
	return &Plan{
		Launch:    Launch{Env: map[string]string{}},
		Shapes:    map[string]credential.Shape{},
		IsPlanted: func(string) bool { return false },
	}
}

// planFor returns an empty plan that reads a program's hints if it ever needs them.
func planFor(program sandbox.Program) *Plan {
	p := emptyPlan()
	p.hints = sync.OnceValue(func() hints { return readHints(program) })
	return p
}

// New combines the package's command, the manifest, and the command line's env and args. The last of these wins.
func New(program sandbox.Program, m *manifest.Manifest, env, args []string) *Plan {
	p := planFor(program)
	p.Dir = program.Dir
	if described := describedServer(program); described != nil && m.From == "" && len(m.Command) == 0 {
		m = described.Under(m)
	}
	if m.From != "" && len(m.Command)+len(m.Args)+len(m.Env) > 0 {
		p.noteInferred("its launch", m.From)
	}
	p.Command = p.scrubArguments(program.Command)
	p.Args = p.scrubArguments(firstNonEmpty(args, m.Args, program.DefaultArgs))
	for _, name := range m.Permissions.Env {
		if manifest.IsVariableName(name) {
			p.setVariable(name, manifest.Variable{})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		p.setVariable(name, m.Env[name])
	}
	for _, assignment := range env {
		name, value, _ := strings.Cut(assignment, "=")
		p.setVariable(name, manifest.Variable{Value: value, Secret: m.Env[name].Secret})
	}
	return p
}

func firstNonEmpty(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// Resume returns the plan of an earlier launch, which needs nothing more worked out.
func Resume(program sandbox.Program, earlier Launch, shapes map[string]credential.Shape) *Plan {
	p := planFor(program)
	p.Launch = earlier
	p.Settled = true
	maps.Copy(p.Shapes, shapes)
	return p.Clone()
}

// Clone returns a plan that can be changed without changing p.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.Args = slices.Clone(p.Args)
	clone.Inferred = slices.Clone(p.Inferred)
	clone.Env = maps.Clone(p.Env)
	clone.Shapes = maps.Clone(p.Shapes)
	return &clone
}

// Reshape gives the credentials that are known only by reference the shapes that they once had.
func (p *Plan) Reshape(shapes map[string]credential.Shape) {
	for name, shape := range shapes {
		if _, used := p.Shapes[name]; used {
			p.Shapes[name] = shape
		}
	}
}

// Expand returns the command line and the variables, with a value put in for each reference to a credential.
func (p *Plan) Expand(values map[string]string) (command []string, env map[string]string) {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, ":"+referenceTo(name)+"@", ":"+asURLPassword(value)+"@")
		pairs = append(pairs, referenceTo(name), value)
	}
	replacer := strings.NewReplacer(pairs...)
	for _, word := range slices.Concat(p.Command, p.Args) {
		command = append(command, replacer.Replace(word))
	}
	env = map[string]string{}
	for name, value := range p.Env {
		env[name] = replacer.Replace(value)
	}
	return command, env
}

// asURLPassword escapes a password that would break the URL in which it stands. One that is escaped already stays.
func asURLPassword(password string) string {
	_, err := url.PathUnescape(password)
	if err == nil && !strings.ContainsAny(password, "/?#@[] \\") {
		return password
	}
	return strings.TrimPrefix(url.UserPassword("", password).String(), ":")
}

// noteInferred records for the report something that vet worked out, and from what.
func (p *Plan) noteInferred(what, source string) {
	p.Inferred = append(p.Inferred, what+", from "+source)
}

// CheckVariables checks assignments of the form NAME=VALUE.
func CheckVariables(assignments []string) error {
	for i, assignment := range assignments {
		name, _, _ := strings.Cut(assignment, "=")
		if !manifest.IsVariableName(name) || credential.IsValue(name) {
			// The assignment is not quoted, since it may be a credential that was given with no name.
			return fmt.Errorf("--env takes NAME=VALUE, and number %d does not start with a variable's name", i+1)
		}
	}
	return nil
}
