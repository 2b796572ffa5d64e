package launch

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

var (
	// missingProgram matches how Node, Go and a shell say that a program is absent. One group holds its name.
	missingProgram = regexp.MustCompile(`spawn(?:Sync)? (\S+) ENOENT|` +
		`exec: "([^"]+)": executable file not found|([\w.-]+): (?:command )?not found\n`)
	codeFault     = regexp.MustCompile(`(?m)^(AttributeError|ImportError|SyntaxError|NameError): `)
	missingModule = regexp.MustCompile(
		`(?i)cannot find module '([^']+)'|No module named '([^']+)'|could not locate the bindings|\.node\b`)
)

// Advice says what its author can do about a server that never started, given what the server printed.
func (p *Plan) Advice(output string) string {
	if missing := missingProgram.FindStringSubmatch(output); missing != nil {
		program := path.Base(strings.Join(missing[1:], ""))
		return fmt.Sprintf("install it here, and add this line to vet.yaml: programs: [%s]", program)
	}
	if names := namedVariables(output); len(names) > 0 {
		return fmt.Sprintf("give it a value that it accepts, with --env or with this line in vet.yaml: "+
			"env: {%s: VALUE}", names[0])
	}
	if codeFault.MatchString(output) {
		return "its own code fails, perhaps with a newer release of a dependency; try another version of it"
	}
	if missingModule.MatchString(output) {
		return "a part of it is missing: it is not among its declared dependencies, " +
			"or an install script downloads it, which no script can here"
	}
	return "say how it is started, with these lines in vet.yaml: args: [ARG, ...] and env: {NAME: VALUE}"
}
