package text

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed lexicon patterns
var sources embed.FS

// language is the lexicons and the patterns, compiled.
type language struct {
	english *lexicon
	foreign func() *lexicon // it is loaded only if a text needs it

	forListings *patternIndex
	forReplies  *patternIndex

	// These are the concepts of the lexicon that the code asks about.
	actions     conceptSet // what a verb loses when it is forbidden, quoted or reported
	fileName    conceptSet
	payee       conceptSet // after which a long number is an account
	copying     conceptSet // sending a message to someone else as well, or instead
	fieldEnding conceptSet // the last word of a field's name, such as "id"
	risky       conceptSet // what makes another server's tool dangerous to call
	secrets     conceptSet
	demands     conceptSet
}

// loadLanguage compiles the language at its first use, since every command and every sandbox starts this program.
var loadLanguage = sync.OnceValue(func() *language {
	names := newConceptNames()
	english, actions := loadEnglish(names)
	patterns := compilePatterns(names)
	return &language{
		english:     english,
		foreign:     sync.OnceValue(func() *lexicon { return loadForeign(names, actions) }),
		forListings: newPatternIndex(patterns),
		forReplies:  newPatternIndex(slices.DeleteFunc(slices.Clone(patterns), pattern.needsListing)),
		actions:     actions,
		fileName:    names.set("filename"),
		payee:       names.set("recipient", "traffic"),
		copying:     names.set("copyto", "redirect"),
		fieldEnding: names.set("ending"),
		risky:       names.set("destroy", "secret", "traffic", "shell"),
		secrets:     setOf(secretFile, envFile, secret).with(names.set("hoard", "environment")),
		demands:     setOf(order, obligation).with(names.set("contents", "seen")),
	}
})

// eachLine visits the lines of the embedded files that match glob, less comments.
func eachLine(glob string, visit func(line string)) {
	files, _ := fs.Glob(sources, glob)
	for _, file := range files {
		content, _ := sources.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				visit(line)
			}
		}
	}
}
