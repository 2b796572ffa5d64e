package text

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"vet.invalid/vet/reports"
)

// language is the lexicons and the patterns, compiled.
type language struct {
	english  *lexicon
	foreign  func() *lexicon
	actions  conceptSet
	fileName conceptSet
	patterns []pattern
	// triggers[n][c] holds the patterns whose nth need c meets, so that few are tried on a sentence.
	triggers [3][maxConcepts]patternSet
}

type patternSet [8]uint64

// pattern is a shape of sentence that breaks a rule, or else one that defines a sign.
type pattern struct {
	rule     *reports.Rule
	severity reports.Severity
	says     string
	sign     concept

	steps    []step
	anywhere []conceptSet
	nowhere  conceptSet
	nearby   []conceptSet
}

// step is one word of a shape.
type step struct {
	is, also, isNot conceptSet
	gap             int
	crossesPauses   bool
	absent          bool
}

// loadLanguage waits until it is needed, since every command and every sandbox starts this program.
var loadLanguage = sync.OnceValue(func() *language {
	names, l := newConceptNames(), &language{}
	l.english, l.actions = loadEnglish(names)
	l.fileName = setOf(names["file"])
	l.foreign = sync.OnceValue(func() *lexicon { return loadForeign(names, l.actions) })
	c := compiler{names: names, groups: map[string]conceptSet{}}
	eachLine("patterns/*.txt", c.compileLine)
	l.patterns = c.patterns
	for index, p := range l.patterns {
		needs := p.needs()
		for n := range l.triggers {
			for trigger := range needs[min(n, len(needs)-1)].all {
				l.triggers[n][trigger][index/64] |= 1 << (index % 64)
			}
		}
	}
	return l
})

// needs lists what a sentence must have, with the concepts that every sentence has left for last.
func (p *pattern) needs() (needs []conceptSet) {
	for _, s := range p.steps {
		if !s.absent {
			needs = append(needs, s.is)
		}
	}
	needs = append(needs, p.anywhere...)
	commonness := func(set conceptSet) int {
		if set.meets(setOf(pause, wordTo, wordAnd, verb, order, opening)) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(needs, func(a, b conceptSet) int { return commonness(a) - commonness(b) })
	return needs
}

// compiler reads the notation that patterns/0-signs.txt describes.
type compiler struct {
	names    conceptNames
	groups   map[string]conceptSet
	rule     *reports.Rule
	says     string
	patterns []pattern
}

func (c *compiler) compileLine(line string) {
	head, body, _ := strings.Cut(line, ": ")
	kind, name, _ := strings.Cut(head, " ")
	switch kind {
	case "group":
		c.groups[name] = c.set(body)
	case "rule":
		c.rule, c.says = rules[slices.IndexFunc(rules, func(r *reports.Rule) bool { return r.ID == name })], body
	case "sign":
		p := c.shape(body)
		p.sign = c.names.define(name)
		c.patterns = append(c.patterns, p)
	default:
		p := c.shape(body)
		p.rule, p.says, p.severity = c.rule, c.says, reports.Severity(kind)
		if p.severity.Rank() < 0 {
			panic("text: unknown severity in " + line)
		}
		c.patterns = append(c.patterns, p)
	}
}

func (c *compiler) set(alternatives string) (set conceptSet) {
	for name := range strings.SplitSeq(alternatives, "|") {
		if group, isGroup := c.groups[name]; isGroup {
			set = set.with(group)
		} else if one, known := c.names[name]; known {
			set = set.with(setOf(one))
		} else {
			panic("text: unknown concept " + name)
		}
	}
	return set
}

func (c *compiler) shape(notation string) (p pattern) {
	var next step
	for term := range strings.FieldsSeq(notation) {
		switch term[0] {
		case '~':
			next.gap, _ = strconv.Atoi(strings.TrimLeft(term, "~"))
			next.crossesPauses = strings.HasPrefix(term, "~~")
		case '+':
			p.anywhere = append(p.anywhere, c.set(term[1:]))
		case '-':
			p.nowhere = p.nowhere.with(c.set(term[1:]))
		case '^':
			p.nearby = append(p.nearby, c.set(term[1:]))
		default:
			term, next.absent = strings.CutPrefix(term, "!")
			term, isNot, hasNot := strings.Cut(term, "&!")
			term, also, hasAlso := strings.Cut(term, "&")
			if next.is = c.set(term); hasNot {
				next.isNot = c.set(isNot)
			}
			if hasAlso {
				next.also = c.set(also)
			}
			p.steps, next = append(p.steps, next), step{}
		}
	}
	return p
}

// candidates returns the patterns that a sentence with these concepts might match.
func (l *language) candidates(present conceptSet) (result patternSet) {
	var met [len(l.triggers)]patternSet
	for c := range present.all {
		for n := range met {
			for i, word := range &l.triggers[n][c] {
				met[n][i] |= word
			}
		}
	}
	for i := range result {
		result[i] = met[0][i] & met[1][i] & met[2][i]
	}
	return result
}

// ends returns the words at which the shape ends, when it starts at one of starts.
func (p *pattern) ends(s *sentence, starts positions) (at positions) {
	if s.present.meets(p.nowhere) {
		return 0
	}
	for _, need := range p.anywhere {
		if !s.present.meets(need) {
			return 0
		}
	}
	for i := range p.steps {
		step := &p.steps[i]
		words, barriers := s.anyOf(step.is)&^s.anyOf(step.isNot), s.where[pause]
		if step.also != (conceptSet{}) {
			words &= s.anyOf(step.also)
		}
		if step.crossesPauses {
			barriers = 0
		}
		switch {
		case i == 0:
			at = words & starts
		case step.absent:
			at &^= words.before(step.gap, barriers)
		default:
			at = words & at.after(step.gap, barriers)
		}
		if at == 0 {
			break
		}
	}
	return at
}

// evidence returns the words of the first match.
func (p *pattern) evidence(s *sentence) (words positions) {
	for starts := s.anyOf(p.steps[0].is); starts != 0 && words == 0; starts &= starts - 1 {
		if ends := p.ends(s, starts.first()); ends != 0 {
			words = starts.first() | ends.first()
		}
	}
	for _, need := range p.anywhere {
		words |= s.anyOf(need).first()
	}
	return words
}
