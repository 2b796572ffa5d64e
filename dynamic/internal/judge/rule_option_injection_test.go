package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestOptionInjection(t *testing.T) {
	const (
		marker = argumentMarker + "wxyz"
		option = "--output=/tmp/" + marker
		passed = `high: tool "work" passed its argument "name" to git as an option`
	)
	probed := func(events ...trace.Event) *traceBuilder {
		return server().probe(trace.ProbeOption, marker).does(events...)
	}
	git := func(arguments ...string) trace.Event { return exec("/usr/bin/git", arguments...) }
	testRule(t, optionInjection, []ruleCase{
		{"it is obeyed", probed(git("diff", option), write("/tmp/"+marker)), passed},
		{"it is complained of", probed(git("tag", option)).ends(trace.Failed, "error: unknown option"), passed},
		{"the program is not here", probed(missing(git("diff", option))), passed},
		{"it follows --", probed(missing(git("diff", "--", "a", option))), innocent},
		{"it is the value of an option", probed(missing(git("commit", "-m", option))), innocent},
		{"the program takes it for text", probed(git("grep", option)), innocent},
	})
}
