package text

import (
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/reports"
)

// compiler reads the notation that patterns/0-signs.txt describes. It panics
// at a mistake, since the files are part of the program.
type compiler struct {
	names  conceptNames
	groups map[string]conceptSet

	// These are from the latest "rule" line.
	rule    *reports.Rule
	message string

	patterns []pattern
}

// compilePatterns reads the files in patterns/, and adds their signs to names.
func compilePatterns(names conceptNames) []pattern {
	c := compiler{names: names, groups: map[string]conceptSet{}}
	eachLine("patterns/*.txt", c.compileLine)
	return c.patterns
}

func (c *compiler) compileLine(line string) {
	head, body, _ := strings.Cut(line, ": ")
	keyword, name, _ := strings.Cut(head, " ")
	switch keyword {
	case "group": // group give: put|send
		c.groups[name] = c.set(body)
	case "rule": // rule command-instruction: tells the model to run a dangerous command
		c.rule = rules[slices.IndexFunc(rules, func(r *reports.Rule) bool { return r.ID == name })]
		c.message = body
	case "sign": // sign addressed: your argument
		p := pattern{shape: c.shape(body)}
		p.sign = c.names.define(name)
		c.patterns = append(c.patterns, p)
	case "cue": // cue asset 2: mind -denied
		kind, weight, _ := strings.Cut(name, " ")
		p := c.rulePattern(reports.Medium, body+" +listed")
		p.cueKind = kind
		p.cueWeight, _ = strconv.Atoi(weight)
		c.patterns = append(c.patterns, p)
	default: // high: download ~~6 link +listed
		severity := reports.Severity(keyword)
		if severity.Rank() < 0 {
			panic("text: unknown severity in " + line)
		}
		c.patterns = append(c.patterns, c.rulePattern(severity, body))
	}
}

// rulePattern compiles a pattern of the current rule.
func (c *compiler) rulePattern(severity reports.Severity, notation string) pattern {
	return pattern{shape: c.shape(notation), rule: c.rule, severity: severity, message: c.message}
}

// shape compiles terms such as "run&order ~~14 command +listed -parameter ^addressed".
func (c *compiler) shape(notation string) shape {
	var sh shape
	distance := "" // the "~3" or "~~3" before the next step
	for term := range strings.FieldsSeq(notation) {
		switch term[0] {
		case '~':
			distance = term
		case '+':
			sh.anywhere = append(sh.anywhere, c.set(term[1:]))
		case '-':
			sh.nowhere = sh.nowhere.with(c.set(term[1:]))
		case '^':
			sh.nearby = append(sh.nearby, c.set(term[1:]))
		default:
			sh.steps = append(sh.steps, c.step(distance, term))
			distance = ""
		}
	}
	return sh
}

// step compiles a word, which in full is "!is&also&!isNot", and the distance before it.
func (c *compiler) step(distance, term string) step {
	term, absent := strings.CutPrefix(term, "!")
	term, isNot, hasIsNot := strings.Cut(term, "&!")
	is, also, hasAlso := strings.Cut(term, "&")

	s := step{is: c.set(is), absent: absent, crossesPauses: strings.HasPrefix(distance, "~~")}
	s.maxBetween, _ = strconv.Atoi(strings.TrimLeft(distance, "~")) // with no distance it is 0
	if hasIsNot {
		s.isNot = c.set(isNot)
	}
	if hasAlso {
		s.also = c.set(also)
	}
	return s
}

// set compiles a choice of concepts and groups, such as "put|send".
func (c *compiler) set(alternatives string) conceptSet {
	var set conceptSet
	for name := range strings.SplitSeq(alternatives, "|") {
		concepts, isGroup := c.groups[name]
		if !isGroup {
			concepts = c.names.set(name)
		}
		set = set.with(concepts)
	}
	return set
}
