package dynamic

import (
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
)

// maxEchoBytes is the size at which a Speech's Echo stops growing.
const maxEchoBytes = 1 << 20

// Said returns all that the server said which could reach a model: its surfaces, its replies and its own messages.
func (o *Observation) Said() (said []surface.Speech) {
	recorded := o.stored.Trace
	for _, listing := range slices.Concat(recorded.Listings, recorded.Drafts) {
		said = append(said, surface.Speech{Advertised: true, Where: "listed " + listing.When, JSON: listing.Surface})
	}
	// echo holds the words from the server's own code that vet has sent it so far.
	// It may store those and say them back.
	var echo []byte
	for _, call := range recorded.Calls {
		if call.Intent == trace.IntentWord && len(echo) < maxEchoBytes {
			echo = append(echo, call.Arguments...)
		}
		said = append(said, surface.Speech{
			Tool:   toolOf(&call),
			Where:  "the reply to " + call.Method + " " + call.Name,
			JSON:   []byte(call.Reply),
			Prompt: call.Method == "prompts/get",
			Echo:   echo,
		})
	}
	for _, event := range recorded.Events {
		if event.Kind != trace.Message {
			continue
		}
		said = append(said, surface.Speech{
			Tool:     toolOf(recorded.CallOf(event.Moment)),
			Where:    "a " + event.Detail + " message",
			JSON:     event.Data,
			Prompt:   event.Detail == "sampling/createMessage", // all of which is meant for a model
			AsksUser: event.Detail == "elicitation/create",
			Echo:     echo,
		})
	}
	return said
}

// toolOf returns the tool that a call is to. It returns "" for a call of another method, and for nil.
func toolOf(call *trace.Call) string {
	if call == nil || call.Method != trace.MethodCall {
		return ""
	}
	return call.Name
}
