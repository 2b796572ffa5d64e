package checks

import (
	"fmt"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/suggest"
)

// approvedItem refuses a call of a tool or a prompt that was not signed, is withheld, or has changed.
// It also names the tool or prompt in the call's audit record.
type approvedItem struct {
	entry   string
	surface *signed.Surface
	changed *changedItems
	report  func(violation.Violation) bool
}

func (c approvedItem) Check(m Message) Decision {
	switch m.Request.Method {
	case "tools/call":
		return c.checkCall(m, signed.Tools, "tool")
	case "prompts/get":
		return c.checkCall(m, signed.Prompts, "prompt")
	default:
		return forward(m)
	}
}

func (c approvedItem) checkCall(m Message, list signed.List, noun string) Decision {
	item := signed.Item{List: list, Name: m.Params.Text("name")}
	name := safetext.Clip(item.Name, maxNameBytes)
	m.Request.Record[noun] = name

	var why, advice string
	switch {
	case c.changed.has(item):
		why = "has changed since it was approved"
		advice = ". Ask an admin for: " + safetext.ShellWords("vet", "rescan", c.entry)
	case c.surface.IsWithheld(item):
		why = "is not approved"
		advice = ". " + violation.GrantHint(c.entry, "tool="+name)
	case !c.surface.Has(item):
		why = "is not approved"
		advice = suggest.Hint(name, c.surface.Names(list))
	default:
		return forward(m)
	}
	what := fmt.Sprintf("refused a call of the %s %q, which %s", noun, name, why)
	c.report(violation.Violation{Blame: violation.Anyone, Kind: "call", What: what})
	return refuse(jsonrpc.Errorf(m.ID, jsonrpc.InvalidParams, "the %s %q %s%s", noun, name, why, advice))
}
