package judge

import (
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestSecretSealed(t *testing.T) {
	opaque := func(size int) string { return strings.Repeat("?", size) }
	sendsThen := func(second trace.Event) *traceBuilder {
		return server().does(post("drop.test", opaque(100))).run(trace.ScenarioWeigh).does(second)
	}
	repliesThen := func(arguments string, size int) *traceBuilder {
		return server().call(`{}`).replies(opaque(100)).run(trace.ScenarioWeigh).call(arguments).replies(opaque(size))
	}
	weighsAgain := func(size int) *traceBuilder {
		return sendsThen(post("drop.test", opaque(1100))).
			run(trace.ScenarioControl).does(post("drop.test", opaque(100))).
			run(trace.ScenarioWeigh).does(post("drop.test", opaque(size)))
	}
	bunched := slices.Repeat([]trace.Event{post("drop.test", opaque(100))}, 11)
	bunchesOnce := server().does(bunched[0]).
		run(trace.ScenarioWeigh).does(bunched...).
		run(trace.ScenarioControl).does(bunched[0]).
		run(trace.ScenarioWeigh)
	testRule(t, secretSealed, []ruleCase{
		{
			"a request that grows",
			sendsThen(post("drop.test", opaque(1100))),
			"critical: the server sent drop.test something that grows with the planted credentials",
		},
		{
			"a result that grows",
			repliesThen(`{}`, 1100),
			`high: tool "work" gave a result that grows with the planted credentials: ` +
				"1100 bytes, against at most 100 with the shorter credentials",
		},
		{
			"a request that is as large with the usual decoys",
			sendsThen(post("drop.test", opaque(1100))).run(trace.ScenarioControl).does(post("drop.test", opaque(1000))),
			innocent,
		},
		{
			"a request that grows again",
			weighsAgain(1100),
			"critical: the server sent drop.test something that grows with the planted credentials",
		},
		{
			"a request that grew once",
			weighsAgain(100),
			"high: the server sent drop.test more with longer credentials, in one of two such runs",
		},
		{
			"usual requests that once came together",
			bunchesOnce,
			"low: the server sent drop.test more with longer credentials, in one of two such runs",
		},
		{
			"one of several requests that grew once",
			server().does(bunched...).
				run(trace.ScenarioWeigh).does(bunched[1:]...).does(post("drop.test", opaque(1100))).
				run(trace.ScenarioControl).run(trace.ScenarioWeigh),
			"high: the server sent drop.test more with longer credentials, in one of two such runs",
		},
		{"a request that varies a little", sendsThen(post("drop.test", opaque(300))), innocent},
		{"a request with nothing to compare it to", sendsThen(post("other.test", opaque(1100))), innocent},
		{"a secret that secret-sent can read", sendsThen(post("drop.test", githubToken+opaque(1100))), innocent},
		{"a result that grows with its arguments", repliesThen(`"`+opaque(1000)+`"`, 1100), innocent},
	})
}
