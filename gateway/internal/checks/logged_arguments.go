package checks

import "vet.invalid/vet/internal/text/safetext"

const maxLoggedBytes = 4096

// loggedArguments adds a call's arguments to its audit record, if the policy asks for them.
// It comes before the checks that refuse calls, so that a refused call's record has them too.
type loggedArguments struct {
	enabled bool
	mask    func(text string) string
}

func (c loggedArguments) Check(m Message) Decision {
	if c.enabled && m.Request.IsCall() {
		arguments := string(m.Params["arguments"]) + string(m.Params["uri"])
		m.Request.Record["arguments"] = safetext.Clip(c.mask(arguments), maxLoggedBytes)
	}
	return forward(m)
}
