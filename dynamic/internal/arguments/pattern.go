package arguments

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

const maxMadeLength = 20_000

// fromPattern makes a string that matches, repeating what may repeat about so many times.
func fromPattern(pattern *regexp.Regexp, repeats int) string {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return ""
	}
	var out strings.Builder
	steps := 0
	var write func(*syntax.Regexp)
	write = func(re *syntax.Regexp) {
		if steps++; steps > 10*maxMadeLength || out.Len() > maxMadeLength {
			return
		}
		times := 1
		switch re.Op {
		case syntax.OpLiteral:
			out.WriteString(string(re.Rune))
		case syntax.OpCharClass:
			out.WriteRune(pick(re.Rune))
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			out.WriteByte('a')
		case syntax.OpAlternate:
			write(re.Sub[0])
			return
		case syntax.OpQuest:
			times = 0
		case syntax.OpStar:
			times = repeats
		case syntax.OpPlus:
			times = max(repeats, 1)
		case syntax.OpRepeat:
			if times = max(repeats, re.Min); re.Max >= 0 {
				times = min(times, re.Max)
			}
		}
		for i := 0; i < times && steps <= 10*maxMadeLength; i++ {
			for _, sub := range re.Sub {
				write(sub)
			}
		}
	}
	write(tree)
	return out.String()
}

// pick takes the plainest character from a class, given as pairs of bounds.
func pick(ranges []rune) rune {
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
