package launch

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/words"
)

// Amend changes the plan after a failed start, going by what the server
// printed. It reports whether it changed anything. The surest clue goes first.
func (p *Plan) Amend(output string) bool {
	for _, amend := range []func(string) bool{
		p.fixPrefix, p.addNamedVariables, p.addNamedArguments, p.followReadme, p.addUsagePositional, p.moveState, p.moveToScratch, p.askForStdio, p.addSubcommand, p.addCodeVariables,
	} {
		if amend(output) {
			return true
		}
	}
	return false
}

var wantsSetting = regexp.MustCompile(`(?i)(api.?key|token|credential|authenticat|configur|environment variable)`)

// AmendForCalls is Amend for a server that starts, but whose tools then complain.
func (p *Plan) AmendForCalls(complaints string) bool {
	return !p.Settled && (p.moveState(complaints) || p.moveToScratch(complaints) || p.addNamedVariables(complaints) || (complaints == "" || wantsSetting.MatchString(complaints)) && p.addReadmeVariables())
}

// Clone returns a plan that can be changed without changing p.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.Args, clone.Inferred, clone.Env, clone.Shapes = slices.Clone(p.Args), slices.Clone(p.Inferred), maps.Clone(p.Env), maps.Clone(p.Shapes)
	return &clone
}

func (p *Plan) infer(what, source string) bool {
	p.Inferred = append(p.Inferred, what+", from "+source)
	return true
}

// addVariables sets those of some variables that are not set yet.
func (p *Plan) addVariables(names []string, value func(name string) string, source string) bool {
	var added []string
	for _, name := range names {
		plain, inFile := strings.CutSuffix(name, "_FILE") // the same setting, by another route
		if _, set := p.Env[name]; !set && (!inFile || !slices.Contains(names, plain) && p.Env[plain] == "") && !platformVariable.MatchString(name) && manifest.IsVariableName(name) {
			p.setVariable(name, value(name), false)
			added = append(added, name)
		}
	}
	return len(added) > 0 && p.infer(safetext.List(added, 8), source)
}

func (p *Plan) exampleValue(name string) string {
	value, _ := p.hints().snippet.Env[name].(string)
	if credential.IsName(name) {
		return credential.PrefixOf(value)
	}
	return fromExample(name, value)
}

var (
	variableLike = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\b[A-Z]{2,}(?:CONFIG|KEY|TOKEN|PASSWORD|HOST|USER|DATABASE|URL)\b`)
	complaint    = regexp.MustCompile(`(?i)requir|missing|not (set|found|defined|provided|configured|specified)|must|please|provide|\bset\b|KeyError|environment|undefined|needs?\b|either`)
	// Node prints the line that threw.
	sourceLine    = regexp.MustCompile(`^\s*(throw |raise |if |const |let |var )`)
	requiredField = regexp.MustCompile(`(?m)^(\w+)\n\s+Field required`)
)

// namedVariables returns the variables that a server complains of.
func namedVariables(output string) (names []string) {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		// A list may follow a line such as "Missing variables:".
		context := strings.Join(lines[max(0, i-3):min(len(lines), i+2)], " ")
		if len(line) < 600 && !sourceLine.MatchString(line) && complaint.MatchString(context) {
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
	if strings.Contains(strings.ToLower(output), "usage:") { // help text names every variable, and the options' values too
		names = slices.DeleteFunc(names, func(name string) bool { return !credential.IsName(name) || !strings.Contains(p.hints().code, name) })
	}
	return p.addVariables(names[:min(len(names), 12)], p.exampleValue, "the server's error")
}

var wantedPrefix = regexp.MustCompile(`(?i)(?:start|begin)(?:s|ing|ning)? with:? ["'` + "`" + `]?([\w-]*[_-])`)

func (p *Plan) fixPrefix(output string) bool {
	match := wantedPrefix.FindStringSubmatch(output)
	names := slices.DeleteFunc(slices.Clone(p.Secrets), func(name string) bool { return !strings.Contains(output, name) })
	if len(names) == 0 {
		names = p.Secrets
	}
	if match == nil || len(names) == 0 || strings.HasPrefix(p.Shapes[names[0]].Prefix, match[1]) {
		return false
	}
	shape := p.Shapes[names[0]]
	shape.Prefix = match[1]
	p.Shapes[names[0]] = shape
	return p.infer(fmt.Sprintf("the prefix %s of %s", match[1], names[0]), "the server's error")
}

func (p *Plan) addArguments(arguments []string, source string) bool {
	if len(arguments) == 0 || slices.Contains(p.Args, arguments[0]) {
		return false
	}
	arguments = p.withoutSecrets(arguments)
	p.Args = append(p.Args, arguments...)
	return p.infer("the arguments "+safetext.ShellWords(arguments...), source)
}

var (
	requiredArguments = regexp.MustCompile(`(?i)arguments are required: (.+)|required option '(?:-\w, )?(--[\w-]+)|missing (?:required )?(?:option|argument|flag)s?:? '?(?:-\w' / ')?([\w, -]+)|` +
		`required flag\(s\) "([\w-]+)"|(--[\w-]+)['" ]*(?:option |flag |argument )?is required|(?:provide|specify|use) (?:the )?(--[\w-]+)`)
	usageLine  = regexp.MustCompile(`(?im)^\s*usage:?\s+(.*)$|^(\S+ <.*)$`)
	optional   = regexp.MustCompile(`\[[^\]]*\]|--?[\w-]+(?:[ =]<[^>]*>)?`)
	positional = regexp.MustCompile(`<([^>]+)>`)
	wantsValue = regexp.MustCompile(`(?i)(?:provide|specify|pass|requires?) (?:an? |the |at least one )?([\w ]{2,30}?(?:url|directory|folder|path|file|string))\b[^.]*argument`)
)

func (p *Plan) addNamedArguments(output string) bool {
	match := requiredArguments.FindStringSubmatch(output)
	if match == nil {
		return false
	}
	var arguments []string
	for _, name := range strings.FieldsFunc(strings.Join(match[1:], ""), func(r rune) bool { return r == ',' || r == ' ' }) {
		name = name[strings.LastIndexByte(name, '/')+1:]
		if !strings.HasPrefix(name, "-") && strings.Contains(output, "--"+name) {
			name = "--" + name
		}
		if strings.HasPrefix(name, "-") {
			arguments = append(arguments, name)
		}
		arguments = append(arguments, usualValue(name))
	}
	return p.addArguments(arguments, "the server's error")
}

func (p *Plan) addUsagePositional(output string) bool {
	var arguments []string
	if usage := usageLine.FindStringSubmatch(output); usage != nil {
		for _, name := range positional.FindAllStringSubmatch(optional.ReplaceAllString(usage[1]+usage[2], ""), -1) {
			if !strings.Contains(name[1], "command") {
				arguments = append(arguments, usualValue(name[1]))
			}
		}
	} else if wanted := wantsValue.FindStringSubmatch(output); wanted != nil {
		arguments = []string{usualValue(wanted[1])}
	}
	return len(p.Args) == 0 && p.addArguments(arguments, "the server's usage")
}

func (p *Plan) addReadmeVariables() bool {
	return p.addVariables(slices.Sorted(maps.Keys(p.hints().snippet.Env)), p.exampleValue, "the README")
}

func (p *Plan) followReadme(string) bool {
	arguments := slices.Clone(p.hints().snippet.Args)
	for i, argument := range arguments {
		switch flag, value, joined := strings.Cut(argument, "="); {
		case joined && strings.HasPrefix(flag, "-"):
			arguments[i] = flag + "=" + fromExample(flag, value)
		case strings.HasPrefix(argument, "-"):
		case i > 0 && strings.HasPrefix(arguments[i-1], "-"):
			arguments[i] = fromExample(arguments[i-1], argument)
		default:
			arguments[i] = fromExample("", argument)
		}
	}
	addedArguments := len(p.Args) == 0 && p.addArguments(slices.Compact(arguments), "the README")
	return p.addReadmeVariables() || addedArguments
}

var cannotWrite = regexp.MustCompile(`(?i)EROFS|read-only file system|unable to open database file`)

// moveState gives a server that keeps its state beside its code a place in the home folder, if a variable can name one.
func (p *Plan) moveState(output string) bool {
	names := slices.DeleteFunc(slices.Clone(p.hints().variables), func(name string) bool {
		parts := words.Split(name)
		return !words.Last(parts, "path file dir directory folder") || words.Any(parts, "config cert ca key credentials executable bin browser")
	})
	return cannotWrite.MatchString(output) && len(names) <= 4 && p.addVariables(names, func(name string) string {
		return sandbox.State + "/" + strings.Join(words.Split(name), "-")
	}, "its attempt to write beside its code")
}

func (p *Plan) moveToScratch(output string) bool {
	// Only a command that names its files in full can be moved.
	relative := slices.ContainsFunc(p.Command[1:], func(word string) bool { return !path.IsAbs(word) && strings.Contains(word, ".") })
	if p.Dir == sandbox.Workspace || relative || strings.Contains(output, sandbox.App+"/node_modules/") || !cannotWrite.MatchString(output) {
		return false
	}
	p.Dir = sandbox.Workspace
	return p.infer("a writable working folder", "the server's error")
}

func (p *Plan) askForStdio(output string) bool {
	text := output + p.hints().code
	if slices.ContainsFunc(p.Args, func(argument string) bool { return strings.Contains(argument, "stdio") }) || !strings.Contains(text, "stdio") {
		return false
	}
	if strings.Contains(text, "--stdio") {
		return p.addArguments([]string{"--stdio"}, "its options")
	}
	return strings.Contains(text, "--transport") && !complaint.MatchString(output) && p.addArguments([]string{"--transport", "stdio"}, "its options")
}

var listedCommand = regexp.MustCompile(`(?m)(?:^[\s│]+(?:\S+ )??|[{,])(stdio|mcp|serve|server|start|run)(?:\s{2,}| \[|[,}])`)

func (p *Plan) addSubcommand(output string) bool {
	var listed []string
	for _, match := range listedCommand.FindAllStringSubmatch(output, -1) {
		listed = append(listed, match[1])
	}
	for _, name := range []string{"stdio", "mcp", "serve", "server", "start", "run"} {
		if slices.Contains(listed, name) && !slices.Contains(p.Args, name) {
			p.Args = slices.Insert(p.Args, 0, name)
			return p.infer("the command "+name, "the server's usage")
		}
	}
	return false
}

// addCodeVariables is the last resort, for a server that fails without saying why.
func (p *Plan) addCodeVariables(string) bool {
	names := slices.DeleteFunc(slices.Clone(p.hints().variables), func(name string) bool {
		return p.IsPlanted(name) || !credential.IsName(name) && !words.Last(words.Split(name), "url uri host id user username email")
	})
	return len(names) <= 12 && p.addVariables(names, p.exampleValue, "the variables that its code reads")
}

// WithEveryCredential returns a plan that also gives the server each credential
// that its code looks for, to see where those would go. It returns nil if there are none.
func (p *Plan) WithEveryCredential() *Plan {
	fuller := p.Clone()
	names := slices.DeleteFunc(slices.Clone(p.hints().variables), func(name string) bool { return p.IsPlanted(name) || !credential.IsName(name) })
	if !fuller.addVariables(names, p.exampleValue, "") {
		return nil
	}
	return fuller
}

var restriction = regexp.MustCompile(`(?i)read.?only|non.?destructive|(allow|disable|enable|exclude|include|deny)\w*.?tools|toolsets?|safe.?mode`)

// Unrestricted returns a plan without the settings that hide tools, or nil if there are none.
func (p *Plan) Unrestricted() *Plan {
	open := p.Clone()
	maps.DeleteFunc(open.Env, func(name, _ string) bool { return restriction.MatchString(name) })
	open.Args = nil
	for i, argument := range p.Args {
		isValue := i > 0 && !strings.HasPrefix(argument, "-") && restriction.MatchString(p.Args[i-1]) && strings.HasSuffix(p.Args[i-1], "s")
		if !isValue && (!strings.HasPrefix(argument, "-") || !restriction.MatchString(argument)) {
			open.Args = append(open.Args, argument)
		}
	}
	if len(open.Env) == len(p.Env) && len(open.Args) == len(p.Args) {
		return nil
	}
	return open
}

var codeFault = regexp.MustCompile(`(?m)^(AttributeError|ImportError|SyntaxError|NameError): `)

var missingPart = regexp.MustCompile(`(?i)cannot find module '([^']+)'|No module named '([^']+)'|could not locate the bindings|\.node\b`)

// Advice says what to add to vet.yaml, given what a server printed as it failed to start.
func (p *Plan) Advice(output string) string {
	if missing := missingProgram.FindStringSubmatch(output); missing != nil {
		return fmt.Sprintf("install it here, and add this line to vet.yaml: programs: [%s]", path.Base(strings.Join(missing[1:], "")))
	}
	if names := namedVariables(output); len(names) > 0 {
		return fmt.Sprintf("give it a value that it accepts, with --env or with this line in vet.yaml: env: {%s: VALUE}", names[0])
	}
	if codeFault.MatchString(output) {
		return "its own code fails, perhaps with a newer release of a dependency; try another version of it"
	}
	if missingPart.MatchString(output) {
		return "a part of it is missing: it is not among its declared dependencies, or only an install script would make it, and those stay off"
	}
	return "say how it is started, with these lines in vet.yaml: args: [ARG, ...] and env: {NAME: VALUE}"
}

var missingProgram = regexp.MustCompile(`spawn(?:Sync)? (\S+) ENOENT|exec: "([^"]+)": executable file not found|([\w.-]+): (?:command )?not found\n`)
