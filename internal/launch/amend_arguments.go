package launch

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// addArguments appends some arguments unless the first is there already, and reports whether it did.
func (p *Plan) addArguments(arguments []string, source string) bool {
	if len(arguments) == 0 || slices.Contains(p.Args, arguments[0]) {
		return false
	}
	arguments = p.scrubArguments(arguments)
	p.Args = append(p.Args, arguments...)
	for i, word := range arguments {
		if argument, hasValue := valueOf(arguments, i); hasValue && isGuess(argument.value) {
			p.markArgument(word)
		}
	}
	p.noteInferred("the arguments "+safetext.ShellWords(arguments...), source)
	return true
}

// isGuess reports whether a value that vet added stands in for one of the company's.
// A credential does not, and nor does a word that picks the transport or a subcommand.
func isGuess(value string) bool { return !isReference(value) && !slices.Contains(subcommands, value) }

// requiredArguments matches how the usual option parsers name what is missing. One group holds the names.
var requiredArguments = regexp.MustCompile(`(?i)arguments are required: (.+)|` + // argparse
	`required option '(?:-\w, )?(--[\w-]+)|` + // commander
	`missing (?:required )?(?:option|argument|flag)s?:? '?(?:-\w' / ')?([\w, -]+)|` + // click and yargs
	`required flag\(s\) "([\w-]+)"|` + // cobra
	`(--[\w-]+)['" ]*(?:option |flag |argument )?is required|` +
	`(?:provide|specify|use) (?:the )?(--[\w-]+)`)

// addNamedArguments adds each flag or argument that the server says it lacks, with a made-up value.
func (p *Plan) addNamedArguments(output string) bool {
	match := requiredArguments.FindStringSubmatch(output)
	if match == nil {
		return false
	}
	names := strings.FieldsFunc(strings.Join(match[1:], ""), func(r rune) bool { return r == ',' || r == ' ' })
	var arguments []string
	for _, name := range names {
		name = name[strings.LastIndexByte(name, '/')+1:] // the long form of -r/--root
		if !isFlag(name) && strings.Contains(output, "--"+name) {
			name = "--" + name
		}
		if isFlag(name) {
			arguments = append(arguments, name)
		}
		arguments = append(arguments, madeUpValue(name))
	}
	return p.addArguments(arguments, fromError)
}

var (
	// usageLine matches "Usage: notes [--quiet] <folder>", with or without its first word.
	usageLine = regexp.MustCompile(`(?im)^\s*usage:?\s+(.*)$|^(\S+ <.*)$`)
	// optionalPart matches "[--quiet]" and "--port <n>".
	optionalPart = regexp.MustCompile(`\[[^\]]*\]|--?[\w-]+(?:[ =]<[^>]*>)?`)
	positional   = regexp.MustCompile(`<([^>]+)>`)
	// wantsValue matches "Please provide a database URL as a command-line argument".
	wantsValue = regexp.MustCompile(`(?i)(?:provide|specify|pass|requires?) (?:an? |the |at least one )?` +
		`([\w ]{2,30}?(?:url|directory|folder|path|file|string))\b[^.]*argument`)
)

// addUsageArguments gives a server that has no arguments yet the positional ones that its usage shows.
func (p *Plan) addUsageArguments(output string) bool {
	if len(p.Args) > 0 {
		return false
	}
	var arguments []string
	for _, name := range positionalNames(output) {
		arguments = append(arguments, madeUpValue(name))
	}
	return p.addArguments(arguments, fromUsage)
}

func positionalNames(output string) []string {
	usage := usageLine.FindStringSubmatch(output)
	if usage == nil {
		if wanted := wantsValue.FindStringSubmatch(output); wanted != nil {
			return []string{wanted[1]}
		}
		return nil
	}
	var names []string
	for _, match := range positional.FindAllStringSubmatch(optionalPart.ReplaceAllString(usage[1]+usage[2], ""), -1) {
		if !strings.Contains(match[1], "command") {
			names = append(names, match[1])
		}
	}
	return names
}

// exampleArguments returns a README's arguments, with each value made fit for the sandbox.
func exampleArguments(examples []string) []string {
	var arguments []string
	for i, example := range examples {
		flag, value, isJoined := strings.Cut(example, "=")
		switch {
		case isFlag(example) && isJoined:
			example = flag + "=" + fromExample(flag, value)
		case isFlag(example):
		case i > 0 && isFlag(arguments[i-1]):
			example = fromExample(arguments[i-1], example)
		default:
			example = fromExample("", example)
		}
		arguments = append(arguments, example)
	}
	return slices.Compact(arguments) // several example folders have all become the workspace
}

// askForStdio adds the flag by which a server that would listen on a port speaks on stdio.
func (p *Plan) askForStdio(output string) bool {
	namesStdio := func(text string) bool { return strings.Contains(text, "stdio") }
	text := output + p.hints().code
	if slices.ContainsFunc(p.Args, namesStdio) || !namesStdio(text) {
		return false
	}
	if strings.Contains(text, "--stdio") {
		return p.addArguments([]string{"--stdio"}, "its options")
	}
	if strings.Contains(text, "--transport") && !complaint.MatchString(output) {
		return p.addArguments([]string{"--transport", "stdio"}, "its options")
	}
	return false
}

// subcommands may start a server. The likeliest to speak on stdio comes first.
var subcommands = []string{"stdio", "mcp", "serve", "server", "start", "run"}

// listedSubcommand matches one of them in a help text, as in "  serve   Start the server" or "{serve,init}".
var listedSubcommand = regexp.MustCompile(
	`(?m)(?:^[\s│]+(?:\S+ )??|[{,])(` + strings.Join(subcommands, "|") + `)(?:\s{2,}| \[|[,}])`)

func (p *Plan) addSubcommand(output string) bool {
	var listed []string
	for _, match := range listedSubcommand.FindAllStringSubmatch(output, -1) {
		listed = append(listed, match[1])
	}
	for _, name := range subcommands {
		if slices.Contains(listed, name) && !slices.Contains(p.Args, name) {
			p.Args = slices.Insert(p.Args, 0, name)
			p.noteInferred("the command "+name, fromUsage)
			return true
		}
	}
	return false
}
