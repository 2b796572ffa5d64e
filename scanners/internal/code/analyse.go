package code

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/flow"
	"vet.invalid/vet/scanners/internal/syntax"
)

// maxSignsOfAKind bounds the signs of one rule and severity in one file.
const maxSignsOfAKind = 20

// source is a file, or code that lies inside one.
type source struct {
	name     string
	language syntax.Language
	text     []byte
}

// analyse reads sources as one program. Unless deep is set, it looks only for signs of malware.
func analyse(ctx context.Context, parser *syntax.Parser, sources []source, deep bool) summary {
	files, result := parseAll(ctx, parser, sources)
	var facts []flow.Fact
	for i, src := range sources {
		if src.language == shellScript {
			facts = append(facts, shellFacts(i, src.text)...)
		}
	}
	traced, complete := flow.Trace(files)
	if !complete {
		gap := sources[0].name + " and the files beside it were read only in part: they do too much"
		result.gaps = append(result.gaps, gap)
	}
	facts = append(facts, traced...)

	result.Signs = append(result.Signs, signsOf(facts, sources, deep)...)
	if deep {
		result.Destinations = destinationsOf(facts)
	}
	return result
}

// parseAll returns a file for each source, with an empty tree if it could not be parsed, and what parsing showed.
func parseAll(ctx context.Context, parser *syntax.Parser, sources []source) ([]flow.File, summary) {
	var result summary
	files := make([]flow.File, len(sources))
	for i, src := range sources {
		files[i] = flow.File{Name: src.name, Language: src.language, Tree: syntax.New(syntax.Block, "")}
		file, err := parse(ctx, parser, src)
		switch {
		case errors.Is(err, syntax.ErrCannotRun):
			if src.language != syntax.MaybeJavaScript && src.language != shellScript {
				result.CannotRun = append(result.CannotRun, i)
			}
		case err != nil:
			result.gaps = append(result.gaps, notRead(src.name, err))
		default:
			files[i] = file
			if isObfuscated(src.text) {
				found := malwareSign(filescan.ObfuscatedCode, reports.Medium, "went through an obfuscator")
				firstName := bytes.Index(src.text, []byte(obfuscatedPrefix))
				result.Signs = append(result.Signs, found.at(i, src.text, firstName))
			}
		}
	}
	return files, result
}

// parse goes by a file's name first. Node and Python run a file of any name, so it tries them too on a suspect one.
func parse(ctx context.Context, parser *syntax.Parser, src source) (flow.File, error) {
	for i, language := range []syntax.Language{src.language, syntax.MaybeJavaScript, syntax.Python} {
		if language == shellScript {
			continue
		}
		if isFallback := i > 0; isFallback && (language == src.language || !isSuspect(src.text)) {
			continue
		}
		tree, err := parser.Parse(ctx, language, src.text)
		if !errors.Is(err, syntax.ErrCannotRun) {
			return flow.File{Name: src.name, Language: language, Tree: tree}, err
		}
	}
	return flow.File{}, syntax.ErrCannotRun
}

// signsOf applies every check to every fact. It leaves out repeats, and the signs beyond maxSignsOfAKind.
func signsOf(facts []flow.Fact, sources []source, deep bool) []sign {
	var signs []sign
	seen := map[string]bool{}
	counts := map[string]int{}
	for _, fact := range facts {
		for _, check := range checks {
			found := check(fact)
			if found == nil || !deep && !found.isOfMalware() {
				continue
			}
			kind := fmt.Sprint(fact.File, found.Rule, found.Severity, found.InDependency, found.InHook)
			identity := kind + found.Deed
			if found.Rule == filescan.ShellFromArgument.ID {
				identity = fmt.Sprint(kind, fact.Offset) // one flaw, however many commands pass through it
			}
			if seen[identity] || counts[kind] >= maxSignsOfAKind {
				continue
			}
			seen[identity] = true
			counts[kind]++
			signs = append(signs, found.at(fact.File, sources[fact.File].text, fact.Offset))
		}
	}
	return signs
}
