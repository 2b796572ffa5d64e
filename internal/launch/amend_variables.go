package launch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/words"
)

// maxGuessed bounds the variables that one amendment sets.
const maxGuessed = 12

// addVariables sets those of some variables that are still needed, and reports whether there were any.
func (p *Plan) addVariables(names []string, valueOf func(name string) string, source string) bool {
	var added []string
	for _, name := range names {
		if p.needsVariable(name, names) {
			p.setVariable(name, manifest.Variable{Value: valueOf(name)})
			p.markVariable(name, !isReference(p.Env[name]))
			added = append(added, name)
		}
	}
	if len(added) == 0 {
		return false
	}
	p.noteInferred(safetext.List(added, 8), source)
	return true
}

// needsVariable reports whether it is worth setting a variable, along with some others.
func (p *Plan) needsVariable(name string, others []string) bool {
	if _, isSet := p.Env[name]; isSet {
		return false
	}
	// TOKEN_FILE is another way to give TOKEN, and one of the two is enough.
	if plain, isFile := strings.CutSuffix(name, "_FILE"); isFile {
		if slices.Contains(others, plain) || p.Env[plain] != "" {
			return false
		}
	}
	return manifest.IsVariableName(name) && !platformVariable.MatchString(name)
}

// exampleValue returns a value for a variable that is like the README's. Of a credential it keeps only the prefix.
func (p *Plan) exampleValue(name string) string {
	value, _ := p.hints().snippet.Env[name].(string)
	if credential.IsName(name) {
		return credential.PrefixOf(value)
	}
	return fromExample(name, value)
}

var (
	// variableLike matches NOTES_URL and PGPASSWORD.
	variableLike = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|` +
		`\b[A-Z]{2,}(?:CONFIG|KEY|TOKEN|PASSWORD|HOST|USER|DATABASE|URL)\b`)
	// complaint matches the words with which a program says that it lacks something.
	complaint = regexp.MustCompile(`(?i)requir|missing|not (set|found|defined|provided|configured|specified)|` +
		`must|please|provide|\bset\b|KeyError|environment|undefined|needs?\b|either`)
	// sourceLine matches the line of code that a stack trace quotes.
	sourceLine = regexp.MustCompile(`^\s*(throw |raise |if |const |let |var )`)
	// symbolVersion matches GLIBC_2.38, which the loader says that a library lacks.
	symbolVersion = regexp.MustCompile(`\b[A-Z][A-Z_]*_\d+(\.\d+)+`)
	// requiredField matches pydantic's "api_key\n  Field required".
	requiredField = regexp.MustCompile(`(?m)^(\w+)\n\s+Field required`)
)

// namedVariables returns the variables that a server complains of.
func namedVariables(output string) []string {
	const maxLineLength = 600 // a longer one is minified code
	var names []string
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		// The lines nearby count too, since a list may follow a line such as "Missing variables:".
		nearby := strings.Join(lines[max(0, i-3):min(len(lines), i+2)], " ")
		if len(line) < maxLineLength && !sourceLine.MatchString(line) && complaint.MatchString(nearby) {
			line = symbolVersion.ReplaceAllString(line, "")
			names = append(names, variableLike.FindAllString(line, -1)...)
		}
	}
	for _, field := range requiredField.FindAllStringSubmatch(output, -1) {
		names = append(names, strings.ToUpper(field[1]))
	}
	return slices.DeleteFunc(names, platformVariable.MatchString)
}

func (p *Plan) addNamedVariables(output string) bool {
	names := namedVariables(output)
	// A help text names every variable, and its options' values look like variables too.
	if strings.Contains(strings.ToLower(output), "usage:") {
		names = slices.DeleteFunc(names, func(name string) bool {
			return !credential.IsName(name) || !strings.Contains(p.hints().code, name)
		})
	}
	return p.addVariables(names[:min(len(names), maxGuessed)], p.exampleValue, fromError)
}

// wantedPrefix matches `must start with "sk-"`.
var wantedPrefix = regexp.MustCompile(`(?i)(?:start|begin)(?:s|ing|ning)? with:? ["'` + "`" + `]?([\w-]*[_-])`)

// fixCredentialPrefix gives the prefix that a server demands to the credential that it names, or else to its first.
func (p *Plan) fixCredentialPrefix(output string) bool {
	match := wantedPrefix.FindStringSubmatch(output)
	if match == nil || len(p.Secrets) == 0 {
		return false
	}
	prefix := match[1]
	named := slices.IndexFunc(p.Secrets, func(name string) bool { return strings.Contains(output, name) })
	name := p.Secrets[max(named, 0)]
	shape := p.Shapes[name]
	if strings.HasPrefix(shape.Prefix, prefix) {
		return false
	}
	shape.Prefix = prefix
	p.Shapes[name] = shape
	p.noteInferred(fmt.Sprintf("the prefix %s of %s", prefix, name), fromError)
	return true
}

func (p *Plan) addReadmeVariables() bool {
	return p.addVariables(slices.Sorted(maps.Keys(p.hints().snippet.Env)), p.exampleValue, fromReadme)
}

var wantsSetting = regexp.MustCompile(`(?i)(api.?key|token|credential|authenticat|configur|environment variable)`)

// addWantedReadmeVariables takes the README's variables if the tools ask for some setting. It does so too if there
// is no complaint, which means that the server lists no tool.
func (p *Plan) addWantedReadmeVariables(complaints string) bool {
	if complaints != "" && !wantsSetting.MatchString(complaints) {
		return false
	}
	return p.addReadmeVariables()
}

// moveState gives a server that keeps its state beside its code a place in the home folder,
// if it reads a variable that can name one.
func (p *Plan) moveState(output string) bool {
	const maxCandidates = 4
	if !cannotWrite.MatchString(output) {
		return false
	}
	names := p.hints().variablesWhere(func(name string) bool {
		parts := words.Split(name)
		return words.Last(parts, "path file dir directory folder") &&
			!words.Any(parts, "config cert ca key credentials executable bin browser")
	})
	if len(names) > maxCandidates {
		return false
	}
	inStateFolder := func(name string) string { return sandbox.State + "/" + strings.Join(words.Split(name), "-") }
	return p.addVariables(names, inStateFolder, "its attempt to write beside its code")
}

// addCodeVariables is the last resort, for a server that fails without saying why.
func (p *Plan) addCodeVariables(string) bool {
	names := p.hints().variablesWhere(func(name string) bool {
		isLogin := credential.IsName(name) || words.Last(words.Split(name), "url uri host id user username email")
		return isLogin && !p.IsPlanted(name)
	})
	if len(names) > maxGuessed {
		return false
	}
	return p.addVariables(names, p.exampleValue, "the variables that its code reads")
}

// WithEveryCredential returns a plan that also gives the server each credential that its code looks for,
// to see where those would go. It returns nil if there are none.
func (p *Plan) WithEveryCredential() *Plan {
	names := p.hints().variablesWhere(func(name string) bool { return credential.IsName(name) && !p.IsPlanted(name) })
	fuller := p.Clone()
	if !fuller.addVariables(names, p.exampleValue, "") {
		return nil
	}
	return fuller
}
