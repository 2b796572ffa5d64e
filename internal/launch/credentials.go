package launch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
)

// Scrub returns variables and arguments with a reference in place of each credential,
// so that they can be sent and stored.
func Scrub(env, args []string) (cleanEnv, cleanArgs []string) {
	p := emptyPlan()
	for _, assignment := range env {
		name, value, _ := strings.Cut(assignment, "=")
		p.setVariable(name, manifest.Variable{Value: value})
		clean := p.Env[name]
		if value == "" && slices.Contains(p.MadeUp.Env, name) {
			clean = "" // or whoever vets it would take the made-up value for one that was given
		}
		cleanEnv = append(cleanEnv, name+"="+clean)
	}
	return cleanEnv, p.scrubArguments(args)
}

// Scrubbed returns the manifest that this plan was made from, with a reference in place of each credential.
func (p *Plan) Scrubbed(m *manifest.Manifest) *manifest.Manifest {
	scratch := p.Clone() // scrubbing records each credential, and p must not change
	clean := *m
	clean.Source = WithoutCredentials(m.Source)
	clean.Command = scratch.scrubArguments(m.Command)
	clean.Args = scratch.scrubArguments(m.Args)
	clean.Env = map[string]manifest.Variable{}
	for name, variable := range m.Env {
		clean.Env[name] = manifest.Variable{Value: p.Env[name], Secret: variable.Secret}
	}
	return &clean
}

func referenceTo(name string) string { return "${" + name + "}" }

// isReference reports whether all of a value is one ${NAME}.
func isReference(value string) bool { return value != "" && reference.FindString(value) == value }

// replaceCredential records a credential's shape, and returns the reference that is written in its place.
func (p *Plan) replaceCredential(name, value string) string {
	if p.mask != nil {
		return p.mask(name, value)
	}
	if strings.HasPrefix(value, "${") { // it is a reference already, as in a command that replays a run
		value = ""
	}
	p.Shapes[name] = credential.ShapeOf(name, value)
	p.Secrets = slices.Sorted(maps.Keys(p.Shapes))
	return referenceTo(name)
}

var switchValues = []string{"true", "false", "0", "1", "none", "on", "off"}

// setVariable sets a variable, with a reference in place of a credential and a made-up value in place of none.
func (p *Plan) setVariable(name string, variable manifest.Variable) {
	value := fillBlanks(variable.Value)
	if value == madeUpWord && (variable.Secret || credential.IsName(name)) {
		value = ""
	}
	// A URL that is marked secret keeps its host. Only the credentials inside it are replaced.
	isMarkedSecret := variable.Secret && !isURL(value)
	isSwitch := slices.Contains(switchValues, strings.ToLower(value))
	if isMarkedSecret || !isSwitch && isCredential(name, value) {
		p.Env[name] = p.replaceCredential(name, value)
		p.markVariable(name, false)
		return
	}
	p.markVariable(name, value == "" || blank.MatchString(variable.Value))
	if value == "" {
		value = madeUpValue(name)
	}
	p.Env[name] = p.scrubText(name, value)
}

func isURL(value string) bool { return strings.Contains(value, "://") }

// isCredential reports whether the whole of a named value is a credential. A path or a URL never is.
func isCredential(name, value string) bool {
	if strings.HasPrefix(value, "/") || isURL(value) {
		return false
	}
	return credential.IsName(name) || credential.IsValue(value)
}

var notInVariableName = regexp.MustCompile(`[^A-Z0-9]+`)

// variableName makes a name such as API_KEY of parts such as "--api-key".
func variableName(parts ...string) string {
	joined := strings.ToUpper(strings.Join(parts, "_"))
	return strings.Trim(notInVariableName.ReplaceAllString(joined, "_"), "_")
}

// scrubArguments replaces the credentials in "--token abc", "--token=abc", "Authorization: abc" and the like.
func (p *Plan) scrubArguments(arguments []string) []string {
	clean := make([]string, len(arguments))
	for i := range arguments {
		argument := splitArgument(arguments, i)
		name := variableName(argument.name)
		wasScrubbed := argument.value == referenceTo(name) // as in a manifest that vet wrote
		if wasScrubbed || isCredential(argument.name, argument.value) {
			clean[i] = argument.prefix + p.replaceCredential(name, argument.value)
			continue
		}
		clean[i] = argument.prefix + p.scrubText(name, argument.value)
		if blank.MatchString(arguments[i]) {
			p.markArgument(clean[i])
		}
	}
	return clean
}

// namedArgument is one argument, split before its value.
type namedArgument struct {
	name   string // of the flag, variable or header that the value belongs to; failing those, its position
	prefix string // what stands before the value in the same argument
	value  string
}

// headerLine matches "Authorization: Bearer abc".
var headerLine = regexp.MustCompile(`^([\w-]+):\s*((?:Bearer|Basic|Token) )?(\S+)$`)

func splitArgument(arguments []string, i int) namedArgument {
	text := fillBlanks(arguments[i])
	argument := namedArgument{name: fmt.Sprintf("ARG%d", i+1), value: text}
	key, value, isAssignment := strings.Cut(text, "=")
	followsBareFlag := i > 0 && isFlag(arguments[i-1]) && !strings.Contains(arguments[i-1], "=")
	switch {
	case isAssignment && (isFlag(key) || manifest.IsVariableName(key)):
		argument = namedArgument{name: key, prefix: key + "=", value: value}
	case followsBareFlag && !isFlag(text):
		argument.name = arguments[i-1]
	}
	if header := headerLine.FindStringSubmatch(argument.value); header != nil && credential.IsName(header[1]) {
		secret := header[3]
		prefix := argument.prefix + strings.TrimSuffix(argument.value, secret)
		return namedArgument{name: header[1], prefix: prefix, value: secret}
	}
	return argument
}

func isFlag(argument string) bool { return strings.HasPrefix(argument, "-") }

var (
	// urlLogin matches "://user:password@", or "://" and a long token before the "@".
	urlLogin = regexp.MustCompile(`(://[^:/@\s]*:)([^\s]+)@|(://)([^:/@\s]{16,})@`)
	// keyAndValue matches a query parameter, or a field of a connection string, such as ";Password=abc".
	keyAndValue = regexp.MustCompile(`((?:^|[?&; ])([\w.-]+)=)([^&;\s]+)`)
	// jsonField matches `"token": "abc"`.
	jsonField = regexp.MustCompile(`("([\w-]+)"\s*:\s*"(?:Bearer |Basic )?)([^"]+)"`)
	// longSegment matches a part of a URL's path that is long enough to be a secret, as in a webhook's.
	longSegment = regexp.MustCompile(`/[\w-]{24,}`)
)

// scrubText replaces the credentials inside a URL, a connection string or JSON. Their names start with owner.
func (p *Plan) scrubText(owner, text string) string {
	text = urlLogin.ReplaceAllStringFunc(text, func(login string) string {
		match := urlLogin.FindStringSubmatch(login)
		return match[1] + match[3] + p.replaceCredential(variableName(owner, "password"), match[2]+match[4]) + "@"
	})
	text = p.scrubFields(owner, text, keyAndValue, "")
	text = p.scrubFields(owner, text, jsonField, `"`)
	if !isURL(text) {
		return text
	}
	return longSegment.ReplaceAllStringFunc(text, func(segment string) string {
		isWords := !strings.ContainsAny(segment, "0123456789") && strings.ToLower(segment) == segment
		if isWords {
			return segment
		}
		return "/" + p.replaceCredential(variableName(owner, "secret"), segment[1:])
	})
}

// scrubFields replaces the value of each field that holds a credential. The groups of the pattern are all that
// comes before the value, the field's name, and the value. closing is what the pattern matches after the value.
func (p *Plan) scrubFields(owner, text string, pattern *regexp.Regexp, closing string) string {
	return pattern.ReplaceAllStringFunc(text, func(field string) string {
		match := pattern.FindStringSubmatch(field)
		name := match[2]
		value := match[3]
		if !credential.IsName(name) && !credential.IsValue(value) && name != "sig" {
			return field
		}
		return match[1] + p.replaceCredential(variableName(owner, name), value) + closing
	})
}
