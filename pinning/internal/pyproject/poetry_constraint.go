package pyproject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// poetryClause matches one clause of ">= 1.2, <2" or "^1.2", and captures its operator and its version.
var poetryClause = regexp.MustCompile(`([<>=!~^]*)\s*v?(\d[^\s,<>=]*)`)

// poetryAlternatives rewrites a constraint of Poetry's as pip's specifiers: one list for each side of a "||".
func poetryAlternatives(constraint string) [][]string {
	var alternatives [][]string
	for alternative := range strings.SplitSeq(strings.ReplaceAll(constraint, "||", "|"), "|") {
		var specifiers []string
		for _, clause := range poetryClause.FindAllStringSubmatch(alternative, -1) {
			specifiers = append(specifiers, poetrySpecifiers(clause[1], clause[2])...)
		}
		alternatives = append(alternatives, specifiers)
	}
	return alternatives
}

// poetrySpecifiers rewrites one clause for pip: 1.2.3 as ==1.2.3, ^1.2.3 as >=1.2.3 and ==1.*, and ~1.2.3 as
// >=1.2.3 and ==1.2.*.
func poetrySpecifiers(operator, version string) []string {
	parts := strings.Split(version, ".")
	var fixedParts int
	switch operator {
	case "", "=":
		return []string{"==" + version}
	case "^":
		firstNonZero := slices.IndexFunc(parts, func(part string) bool { return part != "0" })
		fixedParts = max(1, firstNonZero+1)
	case "~":
		fixedParts = min(2, len(parts))
	default:
		return []string{operator + version}
	}
	return []string{">=" + version, "==" + strings.Join(parts[:fixedParts], ".") + ".*"}
}

// span returns the specifiers of a lone alternative. For several, it returns one range that holds them all.
func span(alternatives [][]string) string {
	if len(alternatives) == 1 {
		return strings.Join(alternatives[0], ",")
	}
	var lowest, highest []string
	for _, specifiers := range alternatives {
		low, high := bounds(specifiers)
		lowest = append(lowest, low)
		highest = append(highest, high)
	}
	var specifiers []string
	if !slices.Contains(lowest, "") {
		specifiers = append(specifiers, ">="+slices.MinFunc(lowest, CompareVersions))
	}
	if !slices.Contains(highest, "") {
		specifiers = append(specifiers, slices.MaxFunc(highest, func(a, b string) int {
			return CompareVersions(strings.TrimLeft(a, "<="), strings.TrimLeft(b, "<="))
		}))
	}
	return strings.Join(specifiers, ",")
}

// bounds returns the lowest version that specifiers admit, and a specifier for the highest. Either may be empty.
func bounds(specifiers []string) (low, high string) {
	for _, specifier := range specifiers {
		version := strings.TrimLeft(specifier, "<>=!~")
		series, isSeries := strings.CutSuffix(version, ".*")
		switch strings.TrimSuffix(specifier, version) {
		case ">", ">=", "~=":
			low = version
		case "<", "<=":
			high = specifier
		case "==":
			low = cmp.Or(low, series)
			high = "<=" + version
			if isSeries {
				high = "<" + nextSeries(series)
			}
		}
	}
	return low, high
}

// nextSeries returns 1.3 for 1.2.
func nextSeries(series string) string {
	start := strings.LastIndexByte(series, '.') + 1
	last, _ := strconv.Atoi(series[start:])
	return series[:start] + strconv.Itoa(last+1)
}

// pythonMarker rewrites a constraint on Python as a marker. As in Poetry, 3.9 stands for every 3.9.x.
func pythonMarker(constraint string) string {
	var alternatives []string
	for _, specifiers := range poetryAlternatives(constraint) {
		var comparisons []string
		for _, specifier := range specifiers {
			version := strings.TrimLeft(specifier, "<>=!~")
			variable := "python_version"
			if strings.Count(version, ".") > 1 {
				variable = "python_full_version"
			}
			operator := strings.TrimSuffix(specifier, version)
			comparisons = append(comparisons, fmt.Sprintf("%s %s %q", variable, operator, version))
		}
		alternatives = append(alternatives, strings.Join(comparisons, " and "))
	}
	return joinMarkers("or", alternatives...)
}
