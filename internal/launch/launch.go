// Package launch works out how to start a server, and keeps real credentials out of that.
package launch

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

// Launch is how the server is started. It holds no credential: a template such
// as "postgres://app:${PGPASSWORD}@db/main" stands where one goes.
type Launch struct {
	Command   []string          `json:"command"`
	Args      []string          `json:"args"`
	Dir       string            `json:"dir"`
	Env       map[string]string `json:"env"`
	Secrets   []string          `json:"secrets"`
	Transport string            `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`  // for a remote server
	Inferred  []string          `json:"inferred,omitempty"` // what vet worked out, and from what
}

// Plan is a launch, and the shape of each credential that it refers to.
type Plan struct {
	Launch
	Shapes map[string]credential.Shape
	// IsPlanted tells the variables that the sandbox has a decoy for. A server
	// is not given one just because its code reads it, which is what a thief's does.
	IsPlanted func(name string) bool
	Settled   bool // no more settings are to be tried for the sake of its tools

	hints   func() hints
	replace func(name, value string) string // if set, what stands for a credential
}

// New combines the package's command, the manifest and the command line, the last winning.
func New(program sandbox.Program, m *manifest.Manifest, env, args []string) *Plan {
	p := &Plan{Launch: Launch{Dir: program.Dir, Env: map[string]string{}}, Shapes: map[string]credential.Shape{}}
	p.hints, p.IsPlanted = sync.OnceValue(func() hints { return readHints(program) }), func(string) bool { return false }
	if described := describedServer(program); described != nil && m.From == "" && len(m.Command) == 0 {
		m = described.Under(m)
	}
	if m.From != "" && len(m.Command)+len(m.Args)+len(m.Env) > 0 {
		p.infer("its launch", m.From)
	}
	p.Command = p.withoutSecrets(program.Command)
	for _, choice := range [][]string{args, m.Args, program.DefaultArgs} {
		if len(p.Args) == 0 {
			p.Args = p.withoutSecrets(choice)
		}
	}
	for _, name := range m.Permissions.Env {
		if manifest.IsVariableName(name) {
			p.setVariable(name, "", false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		p.setVariable(name, m.Env[name].Value, m.Env[name].Secret)
	}
	for _, assignment := range env {
		name, value, _ := strings.Cut(assignment, "=")
		p.setVariable(name, value, m.Env[name].Secret)
	}
	return p
}

// Resume returns the plan of an earlier launch, which needs nothing more worked out.
func Resume(program sandbox.Program, earlier Launch, shapes map[string]credential.Shape) *Plan {
	p := &Plan{Launch: earlier, Shapes: map[string]credential.Shape{}, Settled: true, IsPlanted: func(string) bool { return false }}
	maps.Copy(p.Shapes, shapes)
	p.hints = sync.OnceValue(func() hints { return readHints(program) })
	return p.Clone()
}

// Reshape gives credentials that are known only by reference the shapes that they once had.
func (p *Plan) Reshape(shapes map[string]credential.Shape) {
	for name, shape := range shapes {
		if _, used := p.Shapes[name]; used {
			p.Shapes[name] = shape
		}
	}
}

// Scrubbed returns the manifest that this plan was made from, with references in place of credentials.
func (p *Plan) Scrubbed(m *manifest.Manifest) *manifest.Manifest {
	clean, scratch := *m, p.Clone()
	clean.Command, clean.Args, clean.Env = scratch.withoutSecrets(m.Command), scratch.withoutSecrets(m.Args), map[string]manifest.Variable{}
	clean.Source = WithoutCredentials(m.Source)
	for name, variable := range m.Env {
		clean.Env[name] = manifest.Variable{Value: p.Env[name], Secret: variable.Secret}
	}
	return &clean
}

// CheckVariables checks assignments of the form NAME=VALUE.
func CheckVariables(assignments []string) error {
	for i, assignment := range assignments {
		// It is not quoted, since it may be a credential given with no name.
		if name, _, _ := strings.Cut(assignment, "="); !manifest.IsVariableName(name) || credential.IsValue(name) {
			return fmt.Errorf("--env takes NAME=VALUE, and number %d does not start with a variable's name", i+1)
		}
	}
	return nil
}

func (p *Plan) setVariable(name, value string, secret bool) {
	if value = fillBlanks(value); (secret || credential.IsName(name)) && value == "example" {
		value = ""
	}
	isSwitch := slices.Contains([]string{"true", "false", "0", "1", "none", "on", "off"}, strings.ToLower(value))
	isPlace := strings.HasPrefix(value, "/") || strings.Contains(value, "://")
	if secret && !strings.Contains(value, "://") || !isPlace && !isSwitch && (credential.IsName(name) || credential.IsValue(value)) {
		p.Env[name] = p.addSecret(name, value)
		return
	}
	p.Env[name] = p.scrubURLs(name, cmp.Or(value, usualValue(name)))
}

// addSecret notes a credential's shape, and returns the reference that stands for it.
func (p *Plan) addSecret(name, value string) string {
	if p.replace != nil {
		return p.replace(name, value)
	}
	if strings.HasPrefix(value, "${") { // a reference, as in a command that replays a run
		value = ""
	}
	p.Shapes[name] = credential.ShapeOf(name, value)
	p.Secrets = slices.Sorted(maps.Keys(p.Shapes))
	return "${" + name + "}"
}

var (
	urlLogin = regexp.MustCompile(`(://[^:/@\s]*:)([^\s]+)@|(://)([^:/@\s]{16,})@`)
	// A query parameter, or a field of a connection string.
	namedValue = regexp.MustCompile(`((?:^|[?&; ])([\w.-]+)=)([^&;\s]+)`)
	longPart   = regexp.MustCompile(`/[\w-]{24,}`)
	headerLine = regexp.MustCompile(`^([\w-]+):\s*((?:Bearer|Basic|Token) )?(\S+)$`)
	jsonField  = regexp.MustCompile(`("([\w-]+)"\s*:\s*"(?:Bearer |Basic )?)([^"]+)"`)
	nonName    = regexp.MustCompile(`[^A-Z0-9]+`)
)

func variableName(parts ...string) string {
	return strings.Trim(nonName.ReplaceAllString(strings.ToUpper(strings.Join(parts, "_")), "_"), "_")
}

// scrubURLs takes credentials out of URLs, connection strings and JSON.
func (p *Plan) scrubURLs(owner, text string) string {
	text = urlLogin.ReplaceAllStringFunc(text, func(login string) string {
		match := urlLogin.FindStringSubmatch(login)
		return match[1] + match[3] + p.addSecret(variableName(owner, "password"), match[2]+match[4]) + "@"
	})
	for pattern, closing := range map[*regexp.Regexp]string{namedValue: "", jsonField: `"`} {
		text = pattern.ReplaceAllStringFunc(text, func(field string) string {
			if match := pattern.FindStringSubmatch(field); credential.IsName(match[2]) || credential.IsValue(match[3]) || match[2] == "sig" {
				return match[1] + p.addSecret(variableName(owner, match[2]), match[3]) + closing
			}
			return field
		})
	}
	if !strings.Contains(text, "://") {
		return text
	}
	return longPart.ReplaceAllStringFunc(text, func(part string) string {
		if !strings.ContainsAny(part, "0123456789") && strings.ToLower(part) == part {
			return part
		}
		return "/" + p.addSecret(variableName(owner, "secret"), part[1:])
	})
}

// withoutSecrets rewrites "--token abc", "--token=abc", "Authorization: abc" and the like.
func (p *Plan) withoutSecrets(arguments []string) []string {
	clean := make([]string, len(arguments))
	for i, argument := range arguments {
		argument = fillBlanks(argument)
		owner, lead, value := fmt.Sprintf("ARG%d", i+1), "", argument
		if flag, rest, ok := strings.Cut(argument, "="); ok && (strings.HasPrefix(flag, "-") || manifest.IsVariableName(flag)) {
			owner, lead, value = flag, flag+"=", rest
		} else if i > 0 && strings.HasPrefix(arguments[i-1], "-") && !strings.Contains(arguments[i-1], "=") && !strings.HasPrefix(argument, "-") {
			owner = arguments[i-1]
		}
		if header := headerLine.FindStringSubmatch(value); header != nil && credential.IsName(header[1]) {
			owner, lead, value = header[1], lead+strings.TrimSuffix(value, header[3]), header[3]
		}
		isPlace := strings.HasPrefix(value, "/") || strings.Contains(value, "://")
		if !isPlace && (credential.IsName(owner) || credential.IsValue(value)) || isReference(value, owner) {
			clean[i] = lead + p.addSecret(variableName(owner), value)
		} else {
			clean[i] = lead + p.scrubURLs(variableName(owner), value)
		}
	}
	return clean
}

// isReference reports whether a value is what addSecret once put in its place, as in a manifest that vet wrote.
func isReference(value, owner string) bool { return value == "${"+variableName(owner)+"}" }

// Expand returns the command line and the variables, with values put in for the credentials.
func (p *Plan) Expand(values map[string]string) (command []string, env map[string]string) {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "${"+name+"}", value)
	}
	replacer, env := strings.NewReplacer(pairs...), map[string]string{}
	for _, word := range slices.Concat(p.Command, p.Args) {
		command = append(command, replacer.Replace(word))
	}
	for name, value := range p.Env {
		env[name] = replacer.Replace(value)
	}
	return command, env
}
