package arguments

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// Bounds on the work that a hostile pattern can ask for.
const (
	maxMadeLength   = 20_000
	maxPatternSteps = 10 * maxMadeLength
)

// fromPatternWithin makes a string that matches a pattern, and tries to keep its length within bounds.
func fromPatternWithin(pattern *regexp.Regexp, shortest, longest int) string {
	var made string
	for _, repeats := range []int{1, 0, 3, shortest, shortest / 2, shortest - 1} {
		made = fromPattern(pattern, repeats)
		if length := utf8.RuneCountInString(made); length >= shortest && length <= longest {
			break
		}
	}
	return made
}

// fromPattern makes a string that matches, repeating what may repeat about so many times.
func fromPattern(pattern *regexp.Regexp, repeats int) string {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return ""
	}
	writer := matchWriter{repeats: repeats}
	writer.write(tree)
	return writer.out.String()
}

// matchWriter writes a string that a parsed regular expression matches.
type matchWriter struct {
	out     strings.Builder
	repeats int
	steps   int
}

func (w *matchWriter) write(re *syntax.Regexp) {
	w.steps++
	if w.steps > maxPatternSteps || w.out.Len() > maxMadeLength {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		w.out.WriteString(string(re.Rune))
	case syntax.OpCharClass:
		w.out.WriteRune(plainestIn(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.out.WriteByte('a')
	case syntax.OpAlternate:
		w.write(re.Sub[0])
	default:
		for i := 0; i < w.times(re) && w.steps <= maxPatternSteps; i++ {
			for _, part := range re.Sub {
				w.write(part)
			}
		}
	}
}

// times returns how often the parts of an expression are written.
func (w *matchWriter) times(re *syntax.Regexp) int {
	switch re.Op {
	case syntax.OpQuest:
		return 0
	case syntax.OpStar:
		return w.repeats
	case syntax.OpPlus:
		return max(w.repeats, 1)
	case syntax.OpRepeat:
		times := max(w.repeats, re.Min)
		if re.Max >= 0 {
			return min(times, re.Max)
		}
		return times
	}
	return 1
}

// plainestIn returns the plainest character of a class, given as pairs of bounds.
func plainestIn(ranges []rune) rune {
	for _, plain := range "a1A0_-." {
		for i := 0; i+1 < len(ranges); i += 2 {
			if ranges[i] <= plain && plain <= ranges[i+1] {
				return plain
			}
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return ranges[len(ranges)-2]
}
