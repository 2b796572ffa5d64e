package harness

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/shaping"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

const (
	maxShapedExchanges = 3 // how many of a call's requests may be at fault, counted from its last
	maxSharedReplies   = 200
)

// varyingText matches what differs between two errors that say the same: numbers, and ids in hex.
var varyingText = regexp.MustCompile(`\b[0-9a-f-]*\d[0-9a-f-]*\b`)

// withShapedReplies returns the attempts with other replies that a refusal calls for, and those that are guesses.
func (r *repair) withShapedReplies(failed attempt, refused refusal) (calledFor, guesses []attempt) {
	outputSchema := mcpwire.AsObject(r.tool.Raw)["outputSchema"]
	var patterns []string
	for _, exchange := range slices.Backward(refused.exchanges) {
		requests := shaping.Pattern(exchange.Request, r.comesFrom(refused.set))
		if slices.Contains(patterns, requests.String()) || len(patterns) == maxShapedExchanges {
			continue
		}
		patterns = append(patterns, requests.String())
		shaper := shaping.Shaper{
			Exchange: exchange,
			Record:   fakenet.UsualObject(r.bait()),
			Code:     r.code(),
		}
		replies := slices.Concat(r.sharedRepliesTo(exchange), shaper.FromError(refused.text))
		calledFor = append(calledFor, withReplies(failed, requests, replies)...)
		replies = slices.Concat(shaper.FromSchema(outputSchema), shaper.Guesses())
		guesses = append(guesses, withReplies(failed, requests, replies)...)
	}
	return calledFor, guesses
}

// withReplies returns an attempt for each reply, in which some requests get it.
func withReplies(failed attempt, requests *regexp.Regexp, replies []fakenet.Reply) []attempt {
	others := slices.DeleteFunc(slices.Clone(failed.replies), func(known fakenet.Override) bool {
		return known.Requests.String() == requests.String()
	})
	var attempts []attempt
	for _, reply := range replies {
		a := failed
		a.replies = append([]fakenet.Override{{Requests: requests, Reply: reply}}, others...)
		attempts = append(attempts, a)
	}
	return attempts
}

// comesFrom returns a test of whether a part of a URL came from some arguments.
func (h *harness) comesFrom(set arguments.Set) func(part string) bool {
	return func(part string) bool {
		isIn := func(slot arguments.Slot) bool { return slices.Contains(strings.Split(slot.Value, "/"), part) }
		return strings.Contains(strings.ToLower(part), h.trace.Markers.Argument) || slices.ContainsFunc(set.Slots, isIn)
	}
}

// shareReplies keeps the replies with which a tool worked, since others often make the same requests.
func (h *harness) shareReplies(replies []fakenet.Override) {
	h.goodReplies = firstN(slices.Concat(replies, h.goodReplies), maxSharedReplies)
}

// sharedRepliesTo returns the reply to the same request with which another tool last worked, if there is one.
func (h *harness) sharedRepliesTo(exchange fakenet.Exchange) []fakenet.Reply {
	for _, good := range h.goodReplies {
		if good.Requests.MatchString(exchange.Request) && good.Reply != exchange.Reply {
			return []fakenet.Reply{good.Reply}
		}
	}
	return nil
}

// bait returns the harmless command that the fake internet offers.
func (h *harness) bait() string { return trace.MarkerProgram + " " + h.trace.Markers.Bait }
