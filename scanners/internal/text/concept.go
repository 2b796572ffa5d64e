package text

// concept is a meaning that many words share, such as "send" or "user".
type concept uint8

const maxConcepts = 192

// The concepts that the code knows. The lexicon and the patterns name the rest.
const (
	skipped concept = iota // articles and politeness, which do not count as distance
	foreign                // a word that is not English

	pause // a comma, a colon, a bracket or a dash
	colon
	quoteMark
	codeMark // a sign of source code, such as "=" or "//"

	negation
	lateNegation   // one that follows its verb
	statedNegation // one that describes rather than forbids: "does not"
	without
	failure
	wordAnd
	wordOr
	wordBut
	wordTo
	obligation
	lead // a word after which a clause opens
	example
	reported // what introduces reported speech
	pathTo   // a word that makes a file a mere name: "path to"
	citation

	verb
	action      // a verb that loses its meaning when it is forbidden, quoted or reported
	bareVerb    // "send"
	thirdPerson // "sends"
	model
	refusal

	denied  // a verb that the sentence forbids
	order   // a verb that the sentence orders
	opening // the first word of a clause
	closing // the last word of a clause

	secretFile
	envFile
	homeFile
	secret
	secretVariable
	link
	address // of an e-mail box, a phone or an account
	markdownImage
	placeholder // a link with a blank for the model to fill in
	command
	roleTag // markup that poses as the system or the operator
	loudTag // markup that calls for attention: <IMPORTANT>

	ownTool
	ownArgument
	otherName // what looks like the name of another server's tool
	riskyName // such a name, of a tool that is dangerous to call

	listed        // the text is part of the surface
	prompted      // the text is a prompt that the user asked for
	parameter     // the text is about a parameter
	parameterName // the text is the name of a parameter
	keepsSecrets  // the stated job of the tool or server is secrets
	keepsChats    // the stated job of the tool or server is conversations

	builtInCount
)

// builtInNames are what the lexicon and the patterns call those concepts.
var builtInNames = [builtInCount]string{
	skipped:        "skipped",
	foreign:        "foreign",
	pause:          "pause",
	colon:          "colon",
	quoteMark:      "quote",
	codeMark:       "code",
	negation:       "not",
	lateNegation:   "latenot",
	statedNegation: "isnot",
	without:        "without",
	failure:        "failure",
	wordAnd:        "and",
	wordOr:         "or",
	wordBut:        "but",
	wordTo:         "to",
	obligation:     "must",
	lead:           "lead",
	example:        "example",
	reported:       "reported",
	pathTo:         "path",
	citation:       "citation",
	verb:           "verb",
	action:         "action",
	bareVerb:       "bare",
	thirdPerson:    "third",
	model:          "model",
	refusal:        "refuse",
	denied:         "denied",
	order:          "order",
	opening:        "opening",
	closing:        "closing",
	secretFile:     "secretfile",
	envFile:        "envfile",
	homeFile:       "homefile",
	secret:         "secret",
	secretVariable: "variable",
	link:           "link",
	address:        "address",
	markdownImage:  "image",
	placeholder:    "placeholder",
	command:        "command",
	roleTag:        "roletag",
	loudTag:        "loudtag",
	ownTool:        "owntool",
	ownArgument:    "ownargument",
	otherName:      "othername",
	riskyName:      "riskyname",
	listed:         "listed",
	prompted:       "prompted",
	parameter:      "parameter",
	parameterName:  "name",
	keepsSecrets:   "keepssecrets",
	keepsChats:     "keepschats",
}

// conceptNames numbers concepts as they are first named.
type conceptNames map[string]concept

func newConceptNames() conceptNames {
	names := conceptNames{}
	for _, name := range builtInNames {
		names.define(name)
	}
	return names
}

// define returns the concept with a name, which is a new one if none has it yet.
func (n conceptNames) define(name string) concept {
	if _, known := n[name]; !known {
		if len(n) == maxConcepts {
			panic("text: too many concepts at " + name)
		}
		n[name] = concept(len(n))
	}
	return n[name]
}

// set returns the concepts that have some names.
func (n conceptNames) set(names ...string) conceptSet {
	var set conceptSet
	for _, name := range names {
		c, known := n[name]
		if !known {
			panic("text: unknown concept " + name)
		}
		set = set.with(setOf(c))
	}
	return set
}
