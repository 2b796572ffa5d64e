// Package manifest reads vet.yaml. A manifest comes with the submission, so it
// can describe and ask, but never grant or loosen anything.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/shlex"
	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/internal/files/textfile"
)

// Schema names the format. A manifest that names none has this one.
const Schema = "vet.manifest/v1"

// Manifest is a vet.yaml.
type Manifest struct {
	Schema      string              `yaml:"schema"`
	Name        string              `yaml:"name"`
	Version     string              `yaml:"version"`
	Owner       string              `yaml:"owner"`
	Description string              `yaml:"description"`
	Source      string              `yaml:"source"`
	Command     Words               `yaml:"command"`
	Args        Words               `yaml:"args"`
	Env         map[string]Variable `yaml:"env"`
	Runtime     string              `yaml:"runtime" json:",omitempty"`
	Programs    []string            `yaml:"programs"`
	Examples    []Example           `yaml:"examples"`
	Replies     Replies             `yaml:"replies" json:",omitempty"`
	Permissions Permissions         `yaml:"permissions"`

	From string `yaml:"-"` // the file that it was made from, if that is not a vet.yaml
	// Headers are those that a server.json names for a hosted server, as in "X-Key: ${API_KEY}".
	Headers []string `yaml:"-" json:",omitempty"`
}

// Words is a list of arguments, or one line that is split as a shell would split it.
type Words []string

// Variable is an environment variable that the server needs.
type Variable struct {
	Value  string `yaml:"value"`
	Secret bool   `yaml:"secret"` // treat it as a credential, whatever its name
}

// Example is a call that the author knows to work.
type Example struct {
	Tool      string         `yaml:"tool"`
	Arguments map[string]any `yaml:"arguments"`
}

// Permissions are the rights that the author asks for.
type Permissions struct {
	Network []string `yaml:"network"`
	Read    []string `yaml:"read"`
	Write   []string `yaml:"write"`
	Exec    []string `yaml:"exec"`
	Env     []string `yaml:"env"`
}

// UnmarshalYAML accepts both forms of Words.
func (w *Words) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.ScalarNode {
		return strictyaml.DecodeNode(node, (*[]string)(w))
	}
	if *w, err = shlex.Split(node.Value); err != nil {
		return fmt.Errorf("line %d: a quote is not closed in %q", node.Line, node.Value)
	}
	return nil
}

// UnmarshalYAML accepts a bare value as well as the long form.
func (v *Variable) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		v.Value = node.Value
		return nil
	}
	type long Variable
	return strictyaml.DecodeNode(node, (*long)(v))
}

// Load reads the manifest in dir. A folder without one has an empty manifest.
func Load(dir string) (*Manifest, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name == "vet.yaml" || name == "vet.yml" {
			names = append(names, entry.Name())
		}
	}
	if len(names) == 0 {
		return &Manifest{}, nil
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("the folder has both %s and %s; keep one", names[0], names[1])
	}
	text, err := textfile.Read(filepath.Join(dir, names[0]))
	if err != nil {
		return nil, err
	}
	m, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n  next: correct the file; docs/manifest.md lists its keys", names[0], err)
	}
	return m, nil
}

// Parse reads a manifest's text.
func Parse(text []byte) (*Manifest, error) {
	m := &Manifest{}
	if err := strictyaml.Decode(text, m); err != nil {
		return nil, err
	}
	return m, m.validate()
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)

// IsVariableName reports whether name can name an environment variable.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

func (m *Manifest) validate() error {
	if m.Schema != "" && m.Schema != Schema {
		return fmt.Errorf("schema is %q, but this vet reads %q", m.Schema, Schema)
	}
	for name := range m.Env {
		if !IsVariableName(name) {
			return fmt.Errorf("env: %q is not a variable name", name)
		}
	}
	if _, err := runtimes.Parse(m.Runtime); err != nil {
		return fmt.Errorf("runtime: %w", err)
	}
	for _, program := range m.Programs {
		if _, err := runtimes.ParseProgram(program); err != nil {
			return fmt.Errorf("programs: %w", err)
		}
	}
	for i, example := range m.Examples {
		if example.Tool == "" {
			return fmt.Errorf("examples: entry %d names no tool", i+1)
		}
	}
	for i, reply := range m.Replies {
		if err := reply.validate(); err != nil {
			return fmt.Errorf("replies: entry %d: %w", i+1, err)
		}
	}
	return nil
}

// Under returns m with another manifest laid over it: one whose source pointed at m, and which has the last word.
func (m *Manifest) Under(over *Manifest) *Manifest {
	merged := *over
	merged.Name = cmp.Or(over.Name, m.Name)
	merged.Version = cmp.Or(over.Version, m.Version)
	merged.Description = cmp.Or(over.Description, m.Description)
	merged.Source = cmp.Or(over.Source, m.Source)
	merged.From = m.From
	merged.Headers = m.Headers
	if len(over.Command) == 0 {
		merged.Command = m.Command
	}
	if len(over.Args) == 0 {
		merged.Args = m.Args
	}
	merged.Env = map[string]Variable{}
	maps.Copy(merged.Env, m.Env)
	maps.Copy(merged.Env, over.Env)
	return &merged
}
