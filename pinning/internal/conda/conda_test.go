package conda

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
)

func TestOnlyASolutionThatCanBePinnedIsTaken(t *testing.T) {
	hash := strings.Repeat("a", 64)
	solution := func(file, hash string) string {
		return fmt.Sprintf(`{"actions": {"LINK": [{"subdir": "noarch", "fn": %q, "sha256": %q}]}}`, file, hash)
	}
	for printed, want := range map[string]string{
		solution("jq-1.8-0.conda", hash):      "",
		solution("jq-1.8-0.conda", ""):        "with no SHA-256",
		solution("../../jq.conda", hash):      "under an odd name",
		`{"solver_problems": ["no such jq"]}`: ErrNoMatch.Error(),
		"Segmentation fault":                  SolverName,
	} {
		_, err := readSolution(sandbox.Result{Ending: sandbox.Ending{Reason: sandbox.Exited}, Stdout: []byte(printed)})
		pintest.Fails(t, printed, err, want)
	}
}
