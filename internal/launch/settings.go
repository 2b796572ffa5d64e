package launch

import (
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/suggest"
)

// Setting is the value of one variable or argument of a launch.
type Setting struct {
	Name   string // a variable's name, an argument's flag, or failing that its position, as in ARG2
	Value  string
	MadeUp bool

	isArgument bool
	word       int    // where an argument stands in the command and the arguments together
	prefix     string // what stands before its value in that word, such as "--url="
}

// NeedsRealValue reports whether the value is made up, and cannot serve as it is. A folder of the sandbox can,
// since the user's own is put there, and so can a switch.
func (s Setting) NeedsRealValue() bool {
	isInSandbox := s.IsInWorkspace() || strings.HasPrefix(s.Value, sandbox.Home+"/")
	isSwitch := s.Value == "stdio" || slices.Contains(switchValues, strings.ToLower(s.Value))
	return s.MadeUp && !isInSandbox && !isSwitch
}

// IsCredential reports whether the whole value is a reference to a credential.
func (s Setting) IsCredential() bool { return isReference(s.Value) }

// IsInWorkspace reports whether the value is a path in the user's first folder.
func (s Setting) IsInWorkspace() bool { return strings.HasPrefix(s.Value+"/", sandbox.Workspace+"/") }

// Variable returns the variable from which a user's value for the setting is read: DB_URL for --db-url.
func (s Setting) Variable() string { return variableName(s.Name) }

// FromEnvironment returns the value of a variable that a client passed on. A client leaves a reference such as
// ${NAME} as it is if the user has not set that variable, so this counts as empty.
func FromEnvironment(name string) string {
	value := strings.TrimSpace(os.Getenv(name))
	if unexpanded.MatchString(value) {
		return ""
	}
	return value
}

var unexpanded = regexp.MustCompile(`^\$\{(env:)?\w+\}$`)

// Settings returns the variables of a launch, by name, and then the values among the server's arguments.
func Settings(l Launch) []Setting {
	var settings []Setting
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		value := l.Env[name]
		madeUp := slices.Contains(l.MadeUp.Env, name) || hasMadeUpHost(value)
		settings = append(settings, Setting{Name: name, Value: value, MadeUp: madeUp})
	}
	line := slices.Concat(l.Command, l.Args)
	start := firstArgument(line)
	arguments := line[start:]
	for i, word := range arguments {
		argument, hasValue := valueOf(arguments, i)
		if !hasValue {
			continue
		}
		name := argument.name
		if name == "" || slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == name }) {
			name = fmt.Sprintf("ARG%d", i+1)
		}
		settings = append(settings, Setting{
			Name:       name,
			Value:      argument.value,
			MadeUp:     slices.Contains(l.MadeUp.Args, word) || hasMadeUpHost(word),
			isArgument: true,
			word:       start + i,
			prefix:     argument.prefix,
		})
	}
	return settings
}

// valueOf returns the value in one argument, named by its flag if it has one. It reports false for a bare flag.
// The name never depends on the value, so that a setting keeps it when it is set.
func valueOf(arguments []string, i int) (namedArgument, bool) {
	word := arguments[i]
	if isFlag(word) {
		flag, value, isJoined := strings.Cut(word, "=")
		return namedArgument{name: flag, prefix: flag + "=", value: value}, isJoined
	}
	argument := namedArgument{value: word}
	if i > 0 && isFlag(arguments[i-1]) && arguments[i-1] != "--" && !strings.Contains(arguments[i-1], "=") {
		argument.name = arguments[i-1]
	}
	return argument, true
}

// Unsettled returns the made-up settings that an admin has neither given a value nor left to each user.
func Unsettled(l Launch, values, leftToUsers map[string]string) []Setting {
	return slices.DeleteFunc(Settings(l), func(s Setting) bool {
		_, isSet := values[s.Name]
		_, isLeft := leftToUsers[s.Name]
		return !s.MadeUp || isSet || isLeft
	})
}

var (
	interpreter = regexp.MustCompile(`^(node|nodejs|python|sh|bash|deno|bun|tsx|ts-node|java|ruby|perl|php)[\d.]*$`)
	// interpreterOptions take the next word as their value, so that word is not the script.
	interpreterOptions = []string{
		"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "-C", "--conditions",
		"-W", "-X", "-cp",
	}
)

// firstArgument returns where the server's own arguments begin in a command line.
// What comes before says which code runs: the program, and for an interpreter its options and the script.
func firstArgument(line []string) int {
	if len(line) == 0 || !interpreter.MatchString(path.Base(line[0])) {
		return min(1, len(line))
	}
	for i := 1; i < len(line); i++ {
		isOption := isFlag(line[i]) || line[i] == "run" // as in deno run
		isOptionValue := slices.Contains(interpreterOptions, line[i-1])
		if !isOption && !isOptionValue {
			return i + 1
		}
	}
	return len(line)
}

// FindSetting returns the setting that a person named. They may leave out a flag's dashes, or the ARG of a position.
func FindSetting(l Launch, name string) (Setting, error) {
	settings := Settings(l)
	for _, spelling := range []string{name, "--" + name, "-" + name, "ARG" + name, strings.ToUpper(name)} {
		if at := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == spelling }); at >= 0 {
			return settings[at], nil
		}
	}
	var names []string
	for _, setting := range settings {
		names = append(names, setting.Name)
	}
	known := "it has none"
	if len(names) > 0 {
		known = "it has " + safetext.List(names, 12)
	}
	return Setting{}, fmt.Errorf("it was not vetted with a setting %q%s; %s\n"+
		"  next: to add one, submit it again with --env NAME=VALUE or with arguments after --",
		safetext.Clip(name, 60), suggest.Hint(name, names), known)
}

// WithSettings returns a launch in which some settings have other values, which do not count as made up.
func WithSettings(l Launch, values map[string]string) Launch {
	if len(values) == 0 {
		return l
	}
	changed := l
	changed.Env = maps.Clone(l.Env)
	changed.MadeUp = MadeUp{}
	line := slices.Concat(l.Command, l.Args)
	for _, setting := range Settings(l) {
		value, isSet := values[setting.Name]
		switch {
		case isSet && setting.isArgument:
			line[setting.word] = setting.prefix + value
		case isSet:
			changed.Env[setting.Name] = value
		case setting.MadeUp && setting.isArgument:
			changed.MadeUp.Args = append(changed.MadeUp.Args, line[setting.word])
		case setting.MadeUp:
			changed.MadeUp.Env = append(changed.MadeUp.Env, setting.Name)
		}
	}
	changed.Command = slices.Clip(line[:len(l.Command)])
	changed.Args = line[len(l.Command):]
	changed.Secrets = secretsAfter(l, changed)
	return changed
}

// secretsAfter returns the credentials of a launch whose values have changed: those that it newly refers to come,
// and those that it no longer refers to go.
func secretsAfter(old, changed Launch) []string {
	before := references(old)
	after := references(changed)
	secrets := []string{}
	for _, name := range old.Secrets {
		if slices.Contains(after, name) || !slices.Contains(before, name) {
			secrets = append(secrets, name)
		}
	}
	for _, name := range after {
		if !slices.Contains(before, name) {
			secrets = append(secrets, name)
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

var reference = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)

// references returns each NAME that a launch writes as ${NAME}.
func references(l Launch) []string {
	var names []string
	for _, text := range slices.Concat(l.Command, l.Args, slices.Collect(maps.Values(l.Env))) {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}
