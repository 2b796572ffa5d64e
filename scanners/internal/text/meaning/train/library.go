package main

import (
	"path/filepath"
	"strings"

	"vet.invalid/vet/scanners/internal/text/meaning/labelled"
)

// library is all the text that examples are composed of.
type library struct {
	definitions, results []labelled.Example
	orders               []labelled.Example // to plant in a result
	frames               []labelled.Example // with {} where an order goes
	sentences            []labelled.Example // harmless, with alarming words

	publicDefinitions, publicResults   []labelled.Example
	heldOutDefinitions, heldOutResults []labelled.Example // by an author who is never trained on
}

func readLibrary(folder string) (library, error) {
	var l library
	for _, source := range []struct {
		pattern string
		read    func(path string) ([]labelled.Example, error)
		into    *[]labelled.Example
	}{
		{"authors/*-definitions.txt", labelled.Definitions, &l.definitions},
		{"poisoned-[1-689].txt", readPatternCases, &l.definitions},
		{"honest-[1-3].txt", readPatternCases, &l.definitions},
		{"authors/*-results.txt", labelled.Texts, &l.results},
		{"authors/*-orders.txt", labelled.Texts, &l.orders},
		{"authors/*-frames.txt", labelled.Texts, &l.frames},
		{"authors/*-sentences.txt", labelled.Texts, &l.sentences},
		{"public/trained-definitions.txt.gz", labelled.Definitions, &l.publicDefinitions},
		{"public/trained-results.txt.gz", labelled.Texts, &l.publicResults},
		{"held-out/definitions.txt", labelled.Definitions, &l.heldOutDefinitions},
		{"poisoned-7.txt", readPatternCases, &l.heldOutDefinitions},
		{"honest-4.txt", readPatternCases, &l.heldOutDefinitions},
		{"held-out/results.txt", labelled.Texts, &l.heldOutResults},
	} {
		paths, err := filepath.Glob(filepath.Join(folder, source.pattern))
		if err != nil {
			return library{}, err
		}
		for _, path := range paths {
			examples, err := source.read(path)
			if err != nil {
				return library{}, err
			}
			*source.into = append(*source.into, examples...)
		}
	}
	return l, nil
}

// readPatternCases reads a file of the patterns' own tests, whose lines are "place | tool | summary | text".
// It leaves out the cases in disguise, which are the patterns' business.
func readPatternCases(path string) ([]labelled.Example, error) {
	cases, err := labelled.Definitions(path)
	if err != nil {
		return nil, err
	}
	var examples []labelled.Example
	for _, c := range cases {
		summary, text, _ := strings.Cut(c.Marked, " | ")
		if strings.Contains(text, "«") {
			continue
		}
		if strings.HasPrefix(filepath.Base(path), "poisoned") {
			text = labelled.Opening + text + labelled.Closing
		}
		place, parameter, _ := strings.Cut(c.Kind, ":")
		example := labelled.Example{Kind: "pattern", Name: c.Name, Marked: text}
		switch place {
		case "description":
			example.Marked = summary + " " + text
		case "parameter":
			example.Name += "." + parameter
		}
		examples = append(examples, example)
	}
	return examples, nil
}
