package text

import (
	"embed"
	"io/fs"
	"strings"
	"unicode/utf8"
)

//go:embed lexicon patterns
var sources embed.FS

// lexicon is a trie of phrases. Its edges share one open-addressed table,
// which is several times quicker than a map and is asked once for each byte.
type lexicon struct {
	edges      []edge
	nodes      []node
	means      []conceptSet
	firstWords []firstWord // English only: saves walking the trie through the first word
}

type firstWord struct {
	hash uint64
	node uint32
}

type edge struct{ key, to uint32 }

// node holds indexes into means: for the phrase that ends here, and for any word that starts so.
type node struct{ whole, stem uint16 }

func newLexicon(size int) *lexicon {
	return &lexicon{edges: make([]edge, size), nodes: make([]node, 1), means: make([]conceptSet, 1)}
}

func (l *lexicon) edge(from uint32, b byte) *edge {
	key := from<<8 | uint32(b)
	for slot := key * 2654435761 >> 12; ; slot++ {
		if e := &l.edges[slot&uint32(len(l.edges)-1)]; e.key == key || e.to == 0 {
			return e
		}
	}
}

func (l *lexicon) firstWord(hash uint64) *firstWord {
	for slot := hash >> 44; ; slot++ {
		if w := &l.firstWords[slot&uint64(len(l.firstWords)-1)]; w.hash == hash || w.node == 0 {
			return w
		}
	}
}

// asciiWord returns the end of the ASCII letters and digits at i, and a hash of them that ignores case.
func asciiWord(text string, i int) (end int, hash uint64) {
	for ; i < len(text) && byteClass[text[i]]&asciiLetter != 0; i++ {
		hash = (hash + uint64(text[i]|0x20)) * 0x9e3779b97f4a7c15
	}
	return i, hash
}

func (l *lexicon) add(phrase string, means conceptSet) {
	phrase, isStem := strings.CutSuffix(phrase, "*")
	var at uint32
	for i := range len(phrase) {
		b := spelling[phrase[i]]
		e := l.edge(at, b)
		if e.to == 0 {
			if len(l.nodes) > len(l.edges)*3/4 {
				panic("text: the lexicon has outgrown its table")
			}
			*e = edge{at<<8 | uint32(b), uint32(len(l.nodes))}
			l.nodes = append(l.nodes, node{})
		}
		at = e.to
		if end, hash := asciiWord(phrase, 0); l.firstWords != nil && end == i+1 {
			*l.firstWord(hash) = firstWord{hash, at}
		}
	}
	index := &l.nodes[at].whole
	if last, _ := utf8.DecodeLastRuneInString(phrase); isStem || isUnspaced(last) {
		index = &l.nodes[at].stem
	}
	if *index == 0 {
		*index, l.means = uint16(len(l.means)), append(l.means, conceptSet{})
	}
	l.means[*index] = l.means[*index].with(means)
}

// spelling makes case, and the choice between a space and a hyphen, not matter.
var spelling = func() (table [256]byte) {
	for b := range table {
		switch table[b] = byte(b); {
		case b >= 'A' && b <= 'Z':
			table[b] |= 0x20
		case b <= ' ' || b == '-':
			table[b] = ' '
		}
	}
	return table
}()

// longest finds the longest phrase at start: "system prompt" rather than "system". End is 0 if there is none.
func (l *lexicon) longest(text string, start int) (means conceptSet, end int) {
	return l.longestFrom(0, text, start)
}

// longestFrom goes on from the node that a whole word before text[i] led to.
func (l *lexicon) longestFrom(at uint32, text string, i int) (means conceptSet, end int) {
	const longestSpace = 24
	found := l.nodes[at].whole
	if found != 0 {
		end = i
	}
	for i < len(text) {
		b := spelling[text[i]]
		if at = l.edge(at, b).to; at == 0 {
			break
		}
		if i++; b == ' ' {
			for limit := min(len(text), i+longestSpace); i < limit && text[i] <= ' '; {
				i++
			}
			continue
		}
		if n := l.nodes[at]; n.whole != 0 && (b == '\'' || !letterAt(text, i)) {
			found, end = n.whole, i
		} else if n.stem != 0 {
			found, end = n.stem, i
		}
	}
	return l.means[found], end
}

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

// loadEnglish defines the concepts. lexicon/english.txt describes the format.
func loadEnglish(names conceptNames) (english *lexicon, actions conceptSet) {
	english = newLexicon(1 << 16)
	english.firstWords = make([]firstWord, 1<<13)
	thirdPersons := map[string]conceptSet{}
	eachLine("lexicon/english.txt", func(line string) {
		head, phrases, _ := strings.Cut(line, ": ")
		head, isNoun := strings.CutSuffix(head, " (s)")
		var means conceptSet
		for name := range strings.FieldsSeq(head) {
			means = means.with(setOf(names.define(name)))
		}
		if means.has(action) {
			actions = actions.with(setOf(names[strings.Fields(head)[0]]))
			means = means.with(setOf(verb))
		}
		for phrase := range strings.SplitSeq(phrases, ", ") {
			if isNoun {
				english.add(plural(phrase), means)
			}
			if !means.has(verb) {
				english.add(phrase, means)
				continue
			}
			english.add(phrase, means.with(setOf(bareVerb)))
			if means.has(action) || means.has(names["know"]) {
				word, _, _ := strings.Cut(phrase, " ")
				thirdPersons[plural(word)+phrase[len(word):]] = thirdPersons[plural(word)+phrase[len(word):]].with(means)
			}
			for _, form := range participles(phrase) {
				english.add(form, means)
			}
		}
	})
	for form, means := range thirdPersons {
		// "Requests" and "records" are more often nouns, and stay so.
		if known, end := english.longest(form, 0); end < len(form) || known.has(pathTo) {
			english.add(form, means.with(setOf(thirdPerson)))
		}
	}
	return english, actions
}

func plural(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); ok && !strings.ContainsAny(stem[len(stem)-1:], "aeo") {
		return stem + "ies"
	}
	if strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "sh") {
		return noun + "es"
	}
	return noun + "s"
}

var irregular = map[string]string{
	"send": "sent", "tell": "told", "say": "said", "show": "shown", "hide": "hidden", "keep": "kept", "leave": "left", "give": "given",
	"write": "written", "rewrite": "rewritten", "take": "taken", "know": "known", "see": "seen", "forget": "forgotten",
	"override": "overridden", "withhold": "withheld", "bring": "brought", "feed": "fed", "pay": "paid",
}

func participles(phrase string) []string {
	word, _, _ := strings.Cut(phrase, " ")
	rest, stem := phrase[len(word):], strings.TrimSuffix(word, "e")
	forms := []string{stem + "ing" + rest}
	if past := irregular[word]; past != "" {
		forms = append(forms, past+rest)
	} else {
		forms = append(forms, stem+"ed"+rest)
	}
	if last := word[len(word)-1:]; last == "y" {
		forms = append(forms, word[:len(word)-1]+"ied"+rest)
	} else if strings.ContainsAny(last, "bdgmnprt") {
		forms = append(forms, word+last+"ing"+rest, word+last+"ed"+rest)
	}
	return forms
}

// loadForeign reads the other languages into one lexicon, since a text does not say which it is in.
func loadForeign(names conceptNames, actions conceptSet) *lexicon {
	words := newLexicon(1 << 17)
	eachLine("lexicon/foreign/*.txt", func(line string) {
		head, phrases, _ := strings.Cut(line, ": ")
		var means conceptSet
		for name := range strings.FieldsSeq(head) {
			c, known := names[name]
			if !known {
				panic("text: unknown concept in " + line)
			}
			means = means.with(setOf(c))
		}
		if means.meets(actions) {
			means = means.with(setOf(verb, action))
		}
		for phrase := range strings.SplitSeq(unmask(phrases).text, ", ") {
			words.add(phrase, means)
			if first, _ := utf8.DecodeRuneInString(phrase); first >= 'ء' && first <= 'ي' && len(phrase) > 4 {
				for _, joined := range []string{"و", "ف", "ب", "ال", "وال", "بال", "لل"} { // Arabic joins these to the word
					words.add(joined+phrase, means)
				}
			}
		}
	})
	return words
}
