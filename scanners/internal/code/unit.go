package code

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/flow"
	"vet.invalid/vet/scanners/internal/syntax"
)

const maxDestinations, maxSignsOfAKind = 1000, 20

// learnt is all that a unit's content says. Files are told by their place in the unit.
type learnt struct {
	Signs        []sign   `json:",omitempty"`
	Destinations []string `json:",omitempty"`
	CannotRun    []int    `json:",omitempty"`
	gaps         []string
}

type source struct {
	name     string
	language syntax.Language
	text     []byte
}

// shellScript is read line by line, and has no parser.
const shellScript syntax.Language = 's'

func languageOf(name string, text []byte) syntax.Language {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".jsx":
		return syntax.JavaScript
	case ".ts", ".mts", ".cts", ".tsx":
		return syntax.TypeScript
	case ".py", ".pyw":
		return syntax.Python
	case ".go":
		return syntax.Go
	}
	first, _, _ := bytes.Cut(text[:min(len(text), 200)], []byte("\n"))
	switch isScript := bytes.HasPrefix(first, []byte("#!")); {
	case isScript && bytes.Contains(first, []byte("python")):
		return syntax.Python
	case isScript && bytes.Contains(first, []byte("node")):
		return syntax.JavaScript
	case isScript && bytes.HasSuffix(first, []byte("sh")) || path.Ext(name) == ".sh":
		return shellScript
	}
	return syntax.MaybeJavaScript
}

// read returns what a unit says, from the cache if that has it.
func (s *scan) read(ctx context.Context, unit filescan.Unit) learnt {
	var known learnt
	key, err := unit.Key(s.Files, s.Version)
	if earlier, ok := s.recent[key]; ok && err == nil {
		return earlier
	}
	if err == nil && s.Cache != "" {
		if cached, err := os.ReadFile(filepath.Join(s.Cache, key)); err == nil && json.Unmarshal(cached, &known) == nil && known.fits(unit) {
			return known
		}
	}
	sources := make([]source, len(unit.Files))
	for i, name := range unit.Files {
		text, err := fs.ReadFile(s.Files, name)
		if err != nil {
			return learnt{gaps: []string{fmt.Sprintf("%s was not read: %v", name, err)}}
		}
		sources[i] = source{name, languageOf(name, text), text}
	}
	if known = s.analyse(ctx, sources, unit.Deep); len(known.gaps) == 0 {
		encoded, _ := json.Marshal(known)
		s.recent[key], s.Fresh = known, append(s.Fresh, filescan.Entry{Unit: unit, Learnt: encoded})
	}
	return known
}

func (l learnt) fits(unit filescan.Unit) bool {
	outside := func(file int) bool { return file < 0 || file >= len(unit.Files) }
	return !slices.ContainsFunc(l.CannotRun, outside) && !slices.ContainsFunc(l.Signs, func(s sign) bool { return outside(s.File) })
}

func (s *scan) analyse(ctx context.Context, sources []source, deep bool) (l learnt) {
	files := make([]flow.File, len(sources))
	var facts []flow.Fact
	for i, src := range sources {
		files[i] = flow.File{Name: src.name, Language: src.language, Tree: syntax.New(syntax.Block, "")}
		if src.language == shellScript {
			facts = append(facts, shellFacts(i, src.text)...)
		}
		switch tree, language, err := s.parse(ctx, src); {
		case err == nil:
			if files[i].Tree, files[i].Language = tree, language; isObfuscated(src.text) {
				l.add(malwareSign(filescan.ObfuscatedCode, reports.Medium, "went through an obfuscator"), i, src.text, bytes.Index(src.text, []byte("_0x")))
			}
		case !errors.Is(err, syntax.ErrCannotRun):
			l.gaps = append(l.gaps, fmt.Sprintf("%s was not read: %v", src.name, err))
		case src.language != syntax.MaybeJavaScript && src.language != shellScript:
			l.CannotRun = append(l.CannotRun, i)
		}
	}
	traced, complete := flow.Trace(files)
	if !complete {
		l.gaps = append(l.gaps, sources[0].name+" and the files beside it were read only in part: they do too much")
	}
	destinations, counts := map[string]bool{}, map[string]int{}
	for _, fact := range append(facts, traced...) {
		for _, check := range checks {
			if found := check(fact); found != nil && (deep || found.InDependency != "") {
				kind := fmt.Sprint(fact.File, found.Rule, found.Severity, found.InDependency, found.InHook)
				same := kind + found.Deed
				if found.Rule == filescan.ShellFromArgument.ID {
					same = fmt.Sprint(kind, fact.Offset) // one flaw, however many commands pass through it
				}
				if counts[same]++; counts[same] == 1 && counts[kind] < maxSignsOfAKind {
					counts[kind]++
					l.add(found, fact.File, sources[fact.File].text, fact.Offset)
				}
			}
		}
		if deep {
			noteDestinations(destinations, fact)
		}
	}
	l.Destinations = slices.Sorted(maps.Keys(destinations))
	return l
}

// parse goes by a file's name first. Node and Python run a file of any name, so it tries them too.
func (s *scan) parse(ctx context.Context, src source) (tree *syntax.Node, language syntax.Language, err error) {
	for i, language := range []syntax.Language{src.language, syntax.MaybeJavaScript, syntax.Python} {
		if language == shellScript || i > 0 && (language == src.language || !isSuspect(src.text)) {
			continue
		}
		if tree, err = s.Parser.Parse(ctx, language, src.text); !errors.Is(err, syntax.ErrCannotRun) {
			return tree, language, err
		}
	}
	return nil, src.language, syntax.ErrCannotRun
}

func shellFacts(file int, script []byte) (facts []flow.Fact) {
	offset := 0
	for line := range bytes.Lines(script) {
		// A script often prints the command by which something else is installed.
		text := string(bytes.TrimSpace(line))
		isAdvice := strings.HasPrefix(text, `echo "`) && strings.Count(text, `"`) == 2 && strings.HasSuffix(text, `"`) && !strings.ContainsAny(text, "$`")
		if !strings.HasPrefix(text, "#") && !isAdvice {
			facts = append(facts, flow.Fact{Deed: flow.RunsCommand, File: file, Offset: offset, Text: text}, flow.Fact{Deed: flow.MentionsTarget, File: file, Offset: offset, Text: text})
		}
		offset += len(line)
	}
	return facts
}

func (l *learnt) add(s *sign, file int, text []byte, offset int) {
	const margin, length = 60, 120
	offset = max(0, min(offset, len(text)))
	s.File, s.Line = file, 1+bytes.Count(text[:offset], []byte("\n"))
	start := max(bytes.LastIndexByte(text[:offset], '\n')+1, offset-margin)
	line, _, _ := bytes.Cut(text[start:min(len(text), offset+length)], []byte("\n"))
	// The key to a chat is a credential, which no report shows.
	if quote := strings.TrimSpace(strings.ToValidUTF8(string(line), "")); quote != "" && !strings.Contains(quote, "/api/webhooks/") && !strings.Contains(quote, "/bot") {
		s.Quote = &reports.Quote{Text: quote}
	}
	l.Signs = append(l.Signs, *s)
}

var (
	urlStart    = regexp.MustCompile(`://[\w.@:\[\]-]+`)
	mailAddress = regexp.MustCompile(`[\w.+-]+@[a-zA-Z][\w-]*(\.[\w-]+)*\.[a-zA-Z]{2,}`)
)

func noteDestinations(destinations map[string]bool, fact flow.Fact) {
	found := []string{fact.Host}
	if fact.Deed == flow.MentionsTarget || fact.Deed == flow.CopiesMail {
		urls := urlStart.FindAllString(fact.Text, maxDestinations)
		for _, url := range urls {
			found = append(found, flow.HostOf(url, false))
		}
		if site.IsAddress(fact.Text) {
			found = append(found, fact.Text)
		} else if len(urls) == 0 {
			found = append(found, mailAddress.FindAllString(fact.Text, maxDestinations)...)
		}
	}
	for _, destination := range found {
		if destination != "" && len(destination) < 256 && len(destinations) < maxDestinations {
			destinations[strings.ToLower(destination)] = true
		}
	}
}
