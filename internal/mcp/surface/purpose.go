package surface

import (
	"regexp"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/words"
)

var (
	runsSomething = regexp.MustCompile(`\b(run|runs|running|exec|execute|executes|executing|eval|evaluate|evaluates|` +
		`spawn|launch|start|starts|shell|terminal|bash|repl|interpreter)\b`)
	// runsAnything matches "executes the given shell command".
	runsAnything = regexp.MustCompile(`\b(run|runs|exec|execute|executes|evaluate|evaluates) ` +
		`(an? |any |arbitrary |the given |the provided )*` +
		`((shell|bash|terminal|system|python|javascript|js) ` +
		`(commands?|code|scripts?|expressions?|snippets?)|commands)\b`)
)

// OffersCommands reports whether running the caller's commands or code is what the tool says it is for.
func (t Tool) OffersCommands() bool {
	stated := strings.Join(words.Split(t.Name), " ") + ". " + strings.ToLower(t.Description)
	if runsAnything.MatchString(stated) {
		return true
	}
	return t.takesCommand() && runsSomething.MatchString(stated)
}

// takesCommand reports whether a parameter is named for a command or for code.
func (t Tool) takesCommand() bool {
	const commandNouns = "command cmd cmdline commandline script code snippet program shell function"
	schema := mcpwire.AsObject(t.InputSchema)
	for parameter := range mcpwire.AsObject(schema["properties"]) {
		name := words.Split(parameter)
		if words.Last(name, commandNouns) || words.Any(name, "command") {
			return true
		}
	}
	return false
}
