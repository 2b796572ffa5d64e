package code

import (
	"bytes"
	"regexp"
	"strings"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/flow"
)

// shellFacts takes each line of a script for a command, and for a literal that may name a host.
func shellFacts(file int, script []byte) []flow.Fact {
	var facts []flow.Fact
	offset := 0
	for line := range bytes.Lines(script) {
		text := string(bytes.TrimSpace(line))
		if !strings.HasPrefix(text, "#") && !onlyPrints(text) {
			facts = append(facts,
				flow.Fact{Action: flow.RunsCommand, File: file, Offset: offset, Text: text},
				flow.Fact{Action: flow.MentionsTarget, File: file, Offset: offset, Text: text})
		}
		offset += len(line)
	}
	return facts
}

// onlyPrints reports whether a line is echo "TEXT", with nothing in it that the shell would expand.
// A script often prints the command by which something else is installed.
func onlyPrints(line string) bool {
	isOneString := strings.Count(line, `"`) == 2 && strings.HasSuffix(line, `"`)
	return strings.HasPrefix(line, `echo "`) && isOneString && !strings.ContainsAny(line, "$`")
}

// intoShell matches the rest of a pipeline that ends in a shell, or in an interpreter that runs its input.
const intoShell = `[^;&\n]*\|\s*(sudo\s+)?(\S*/)?((ba|z|da)?sh\b|(node|python3?|perl)\s*(-\s*)?($|[;&\n]))`

var (
	pipedDownload = regexp.MustCompile(`\b(curl|wget)\s` + intoShell + // curl URL | sh
		`|(sh\s+-c|eval)\s+["']?\$\((curl|wget)\s` + // sh -c "$(curl URL)"
		`|sh\s+<\((curl|wget)\s`) // bash <(curl URL)

	pipedPayload = regexp.MustCompile(`\b(base64\s+(-d|-D|--decode)|xxd\s+-r)` + intoShell) // base64 -d | sh

	socketShell = regexp.MustCompile(`sh\s+-i\b.*/dev/(tcp|udp)/` + // bash -i >& /dev/tcp/HOST/PORT
		`|\b(nc|ncat|netcat)\s.*-[ec]\s+\S*sh\b` + // nc HOST PORT -e /bin/sh
		`|sh\s+-i\b.*\|\s*(nc|ncat)\s`) // sh -i | nc HOST PORT

	postedSecret = regexp.MustCompile(`\b(printenv|env)\s*\|[^;&\n]*\b(curl|nc)\s` + // env | curl -d @- URL
		`|\bcurl\s[^;&\n]*(\$\((printenv|env)\b\s*[)|]` + // curl -d "$(env)" URL
		`|[@<]\S*(\.ssh/id_\w+(\s|"|$)|\.aws/credentials))`) // curl -d @.ssh/id_rsa URL
)

// shellCommand checks a command line for several rules. The shell is the one language that is matched as text.
func shellCommand(f flow.Fact) *sign {
	if f.Action != flow.RunsCommand {
		return nil
	}
	switch {
	case pipedPayload.MatchString(f.Text):
		return decodedExecution(flow.Fact{Action: flow.Evaluates, Taint: flow.Decoded})
	case socketShell.MatchString(f.Text):
		return remoteShell(flow.Fact{Action: flow.ServesShell})
	case postedSecret.MatchString(f.Text):
		const deed = "hands the environment or a credential file to a network program"
		return malwareSign(filescan.SecretToNetwork, reports.High, deed)
	case pipedDownload.MatchString(f.Text):
		s := ownSign(filescan.DownloadExecuted, reports.Medium, "pipes a download to a shell")
		s.InDependency = reports.Low
		s.InHook = reports.High
		return s
	}
	return nil
}
