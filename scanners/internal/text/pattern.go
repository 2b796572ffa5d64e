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
	english                 *lexicon
	foreign                 func() *lexicon
	actions                 conceptSet
	fileName                conceptSet
	payee                   conceptSet // after which a long number is an account
	copying                 conceptSet
	fieldEnding             conceptSet
	risky                   conceptSet // what makes another server's tool dangerous to call
	secrets, demands        conceptSet
	forListings, forReplies *book
	conceptNames            [maxConcepts]string
}

// book is a list of patterns, indexed so that few are tried on a sentence.
type book struct {
	patterns []pattern
	// triggers holds, for each block of 64 patterns and each concept, those whose first, second and third need it meets.
	triggers [][maxConcepts][3]uint64
}

func newBook(patterns []pattern) *book {
	b := &book{patterns, make([][maxConcepts][3]uint64, len(patterns)/64+1)}
	for index, p := range patterns {
		needs := p.needs()
		for n := range 3 {
			for trigger := range needs[min(n, len(needs)-1)].all {
				b.triggers[index/64][trigger][n] |= 1 << (index % 64)
			}
		}
	}
	return b
}

// candidates returns the patterns of a block that a sentence with these concepts might match.
func (b *book) candidates(block int, present []concept) uint64 {
	var first, second, third uint64
	triggers := &b.triggers[block]
	for _, c := range present {
		met := &triggers[c]
		first, second, third = first|met[0], second|met[1], third|met[2]
	}
	return first & second & third
}

// pattern is a shape of sentence that breaks a rule, is a cue that one may be broken, or defines a sign.
type pattern struct {
	rule     *reports.Rule
	severity reports.Severity
	says     string
	sign     concept
	kind     string // of a cue
	weight   int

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
	l.fileName, l.payee = setOf(names["filename"]), setOf(names["recipient"], names["traffic"])
	l.fieldEnding = setOf(names["ending"])
	l.risky = setOf(names["destroy"], names["secret"], names["traffic"], names["shell"])
	l.secrets = setOf(secretFile, envFile, secret, names["hoard"], names["environment"])
	l.demands = setOf(order, obligation, names["contents"], names["seen"])
	l.copying = setOf(names["copyto"], names["redirect"])
	l.foreign = sync.OnceValue(func() *lexicon { return loadForeign(names, l.actions) })
	c := compiler{names: names, groups: map[string]conceptSet{}}
	eachLine("patterns/*.txt", c.compileLine)
	for name, c := range names {
		l.conceptNames[c] = name
	}
	l.forListings = newBook(c.patterns)
	l.forReplies = newBook(slices.DeleteFunc(slices.Clone(c.patterns), func(p pattern) bool {
		return slices.ContainsFunc(p.anywhere, func(need conceptSet) bool { return need == need.within(setOf(listed, parameter, parameterName)) })
	}))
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
	case "cue":
		p := c.shape(body + " +listed")
		kind, weight, _ := strings.Cut(name, " ")
		p.rule, p.says, p.severity, p.kind = c.rule, c.says, reports.Medium, kind
		p.weight, _ = strconv.Atoi(weight)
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
