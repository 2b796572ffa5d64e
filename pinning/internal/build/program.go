package build

import (
	"cmp"
	"slices"
	"strings"
)

// chooseProgram picks a package's server from among its programs. Of those with the best score it takes the
// shortest name, and then the first in the alphabet.
func chooseProgram(programs []string, packageName string) string {
	if len(programs) == 0 {
		return ""
	}
	return slices.MinFunc(programs, func(a, b string) int {
		return cmp.Or(
			cmp.Compare(serverScore(b, packageName), serverScore(a, packageName)),
			cmp.Compare(len(a), len(b)),
			cmp.Compare(a, b),
		)
	})
}

// serverScore rates how much a program's name suggests that it is the package's server.
// Each sign outweighs all those below it together.
func serverScore(program, packageName string) int {
	score := 0
	if normalName(program) == normalName(packageName) {
		score += 16
	}
	if strings.HasSuffix(normalName(packageName), normalName(program)) && strings.Contains(program, "mcp") {
		score += 8
	}
	if strings.Contains(program, "stdio") {
		score += 4
	}
	if strings.Contains(program, "mcp") {
		score += 2
	}
	if strings.Contains(program, "server") {
		score++
	}
	return score
}
