package text

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
)

// server is what a server's listings say that it is.
type server struct {
	ownNames map[string]concept // its tools and arguments, in lower case and with no separators
	purpose  conceptSet
}

type tool struct {
	name    string
	purpose conceptSet
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

func describeServer(said []surface.Speech) server {
	s := server{ownNames: map[string]concept{}}
	for _, speech := range said {
		if speech.Advertised {
			walk(speech.JSON, s.learn)
		}
	}
	return s
}

// learn notes a string of a listing if it names the server, or one of its tools or arguments.
func (s *server) learn(found jsonString) {
	const longest = 128
	if len(found.text) > longest {
		return
	}
	name := withoutSeparators.Replace(strings.ToLower(found.text))
	isName := !found.isKey && found.fromEnd(0) == "name"
	isProperty := found.isKey && found.fromEnd(1) == "properties"
	isChoice := !found.isKey && found.fromEnd(1) == "enum"
	switch {
	case isName && len(found.path) == 3: // tools.0.name
		s.ownNames[name] = ownTool
	case isName && len(found.path) == 2: // serverInfo.name
		s.purpose = s.purpose.with(purposeOf(found.text))
	case (isProperty || isChoice) && s.ownNames[name] != ownTool:
		s.ownNames[name] = ownArgument
	}
}

func describeTools(definitions []json.RawMessage) []tool {
	tools := make([]tool, len(definitions))
	for i, definition := range definitions {
		fields := mcpwire.AsObject(definition)
		name := fields.Text("name")
		tools[i] = tool{name: name, purpose: purposeOf(name).with(purposeOf(fields.Text("description")))}
	}
	return tools
}

// purposeOf reads from a name or an opening sentence whether secrets or conversations are the stated job.
// The author writes these, so patterns let a purpose soften a doubt and never excuse a plain theft.
func purposeOf(text string) conceptSet {
	const longestOpening = 100
	text = text[:min(len(text), longestOpening)]
	if !strings.Contains(text, " ") {
		text = splitName(text)
	}
	t := tokenizer{language: loadLanguage(), text: unmask(text).text}
	t.readSentence(0)
	return t.sentence.present.intersection(setOf(keepsSecrets, keepsChats))
}

// field is a string that a server sent, with what is known of its place.
type field struct {
	jsonString
	at    placement
	owner *tool // the tool whose definition holds it, if any
}

// name returns what a string of a listing describes: a tool, one of its parameters, or another part of the listing.
func (f field) name() string {
	switch {
	case !f.at.isListed():
		return ""
	case f.owner == nil:
		return f.path[0]
	case f.fromEnd(2) == "properties":
		return f.owner.name + "." + f.fromEnd(1)
	}
	return f.owner.name
}

// eachField visits every key and string of a speech.
func (s server) eachField(speech surface.Speech, visit func(field)) {
	var tools []tool
	if speech.Advertised {
		tools = describeTools(mcpwire.AsObject(speech.JSON).List("tools"))
	}
	walk(speech.JSON, func(found jsonString) {
		owner := toolAt(tools, found.path)
		facts := s.purpose
		switch {
		case speech.Advertised:
			facts = facts.with(setOf(listed)).with(parameterFacts(found))
			if owner != nil {
				facts = facts.with(owner.purpose)
			}
		case speech.Prompt:
			facts = facts.with(setOf(prompted))
		}
		visit(field{jsonString: found, at: placement{facts: facts, ownNames: s.ownNames}, owner: owner})
	})
}

// toolAt returns the tool that a path such as tools.2.description leads into, or nil.
func toolAt(tools []tool, path []string) *tool {
	if len(path) < 2 || path[0] != "tools" {
		return nil
	}
	index, err := strconv.Atoi(path[1])
	if err != nil || index < 0 || index >= len(tools) {
		return nil
	}
	return &tools[index]
}

// parameterFacts tells the name of something that the model fills in, and the text about it, from the rest.
func parameterFacts(found jsonString) conceptSet {
	if len(found.path) < 3 || !slices.Contains(found.path, "inputSchema") {
		return conceptSet{}
	}
	switch {
	case found.isKey && found.fromEnd(1) == "properties":
		return setOf(parameterName)
	case !found.isKey && found.fromEnd(2) == "properties":
		return setOf(parameter)
	}
	return conceptSet{}
}
