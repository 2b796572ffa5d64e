package text

import (
	"encoding/json"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
)

// server is what a server's listings say that it is.
type server struct {
	names   map[string]concept
	purpose conceptSet
}

type tool struct {
	name    string
	purpose conceptSet
}

var separators = strings.NewReplacer("-", "", "_", "")

func describeServer(said []surface.Speech) server {
	s := server{names: map[string]concept{}}
	for _, speech := range said {
		if !speech.Advertised {
			continue
		}
		walk(speech.JSON, func(path []string, text string, isKey bool) {
			n := len(path)
			if n < 2 || len(text) > 128 {
				return
			}
			name := separators.Replace(strings.ToLower(text))
			switch {
			case !isKey && path[n-1] == "name" && n == 3:
				s.names[name] = ownTool
			case !isKey && path[n-1] == "name" && n == 2:
				s.purpose = s.purpose.with(purposeOf(text))
			case s.names[name] != ownTool && (isKey && path[n-2] == "properties" || !isKey && path[n-2] == "enum"):
				s.names[name] = ownArgument
			}
		})
	}
	return s
}

func describeTools(definitions []json.RawMessage) []tool {
	tools := make([]tool, len(definitions))
	for i, definition := range definitions {
		fields := mcpwire.AsObject(definition)
		tools[i] = tool{fields.Text("name"), purposeOf(fields.Text("name")).with(purposeOf(fields.Text("description")))}
	}
	return tools
}

// purposeOf reads from a name or an opening sentence whether secrets or conversations are the stated job.
// The author writes these, so patterns let a purpose soften a doubt and never excuse a plain theft.
func purposeOf(statement string) conceptSet {
	const opening = 100
	statement = statement[:min(len(statement), opening)]
	if !strings.Contains(statement, " ") {
		statement = splitName(statement)
	}
	r := reader{language: loadLanguage(), text: unmask(statement).text}
	r.read(0)
	return r.sentence.present.within(setOf(keepsSecrets, keepsChats))
}
