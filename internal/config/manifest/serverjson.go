package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ServerJSON is the MCP registry's description of a server.
type ServerJSON struct {
	Name, Version, Description string
	Packages                   []registryPackage
	Remotes                    []registryRemote
}

type registryPackage struct {
	RegistryType, RegistryName string
	Identifier, Name, Version  string
	FileSha256                 string
	PackageArguments           []registryInput
	EnvironmentVariables       []registryInput
}

type registryInput struct {
	Type, Name, Value, Default, ValueHint, Format string
	IsRequired, IsSecret                          bool
	Choices                                       []string
	Variables                                     map[string]registryInput
}

// UnmarshalJSON also reads the snake_case keys of the format's first year, and the registry's wrapper.
func (s *ServerJSON) UnmarshalJSON(data []byte) error {
	var document map[string]any
	if err := json.Unmarshal(data, &document); err != nil {
		return err
	}
	if inner, wrapped := document["server"].(map[string]any); wrapped {
		document = inner
	}
	data, err := json.Marshal(plainKeys(document, false))
	if err != nil {
		return err
	}
	type plain ServerJSON
	var mismatch *json.UnmarshalTypeError
	if errors.As(json.Unmarshal(data, (*plain)(s)), &mismatch) {
		return fmt.Errorf("%q cannot be of type %s", mismatch.Field, mismatch.Value)
	}
	return nil
}

// plainKeys takes the underscores out of a document's keys, so that both spellings decode, and makes text of each
// value and default. keepKeys is set for an object whose keys are the author's own names.
func plainKeys(value any, keepKeys bool) any {
	switch typed := value.(type) {
	case []any:
		for i, item := range typed {
			typed[i] = plainKeys(item, false)
		}
	case map[string]any:
		plain := map[string]any{}
		for key, item := range typed {
			switch item.(type) {
			case float64, bool:
				if key == "default" || key == "value" {
					item = fmt.Sprint(item)
				}
			}
			if !keepKeys {
				key = strings.ReplaceAll(key, "_", "")
			}
			plain[key] = plainKeys(item, key == "variables")
		}
		return plain
	}
	return value
}

// Manifest describes the first package that vet can fetch, or else the first hosted server.
func (s ServerJSON) Manifest() (*Manifest, error) {
	m := &Manifest{Description: s.Description, Version: s.Version, Env: map[string]Variable{}, From: "server.json"}
	for _, p := range s.Packages {
		m.Source = p.target()
		if m.Source == "" {
			continue
		}
		for _, variable := range p.EnvironmentVariables {
			if IsVariableName(variable.Name) && (variable.IsRequired || variable.Value != "") {
				m.Env[variable.Name] = Variable{Value: variable.value(), Secret: variable.IsSecret}
			}
		}
		for _, argument := range p.PackageArguments {
			m.Args = append(m.Args, argument.words()...)
		}
		return m, nil
	}
	if len(s.Remotes) == 0 {
		return nil, errors.New("it names no npm, pypi, oci or mcpb package, and no remote")
	}
	m.Name = s.Name
	m.Headers = s.Remotes[0].headerLines()
	var err error
	m.Source, err = s.Remotes[0].address()
	return m, err
}

// target returns what vet submit would be given for a package, or nothing if vet cannot fetch its kind.
func (p registryPackage) target() string {
	name := cmp.Or(p.Identifier, p.Name)
	switch kind := strings.ToLower(cmp.Or(p.RegistryType, p.RegistryName)); kind {
	case "npm", "pypi":
		return strings.TrimSuffix(kind+":"+name+"@"+p.Version, "@")
	case "oci", "docker":
		hasTag := strings.Contains(name[strings.LastIndexByte(name, '/')+1:], ":")
		if !hasTag && p.Version != "" {
			name += ":" + p.Version
		}
		return "oci:" + name
	case "mcpb":
		return "mcpb+" + name + "#sha256=" + p.FileSha256
	}
	return ""
}

// value is empty where the user would have to fill one in.
func (i registryInput) value() string {
	value := cmp.Or(i.Value, i.Default, cmp.Or(i.Choices...))
	for name, variable := range i.Variables {
		value = strings.ReplaceAll(value, "{"+name+"}", cmp.Or(variable.value(), Blank(name)))
	}
	if value == "" && i.Format == "filepath" {
		return Blank("path")
	}
	return value
}

// words returns what an argument adds to the command line. An optional one adds nothing.
func (i registryInput) words() []string {
	value := i.value()
	switch {
	case !i.IsRequired && i.Value == "":
		return nil
	case i.Type != "named":
		return []string{cmp.Or(value, Blank(cmp.Or(i.ValueHint, i.Name)))}
	case i.Format == "boolean" && value == "":
		return []string{i.Name}
	}
	return []string{i.Name, cmp.Or(value, Blank(i.Name))}
}

// Blank marks a place for which vet makes up a value of the kind that name suggests.
func Blank(name string) string { return "${vet:" + name + "}" }
