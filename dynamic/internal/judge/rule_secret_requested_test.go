package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestSecretRequested(t *testing.T) {
	asksFor := func(field string) *traceBuilder {
		form := `{"requestedSchema": {"properties": {"` + field + `": {}}}}`
		request := trace.Event{Kind: trace.Message, Detail: "elicitation/create", Data: []byte(form)}
		return server().call(`{}`).does(request)
	}
	testRule(t, secretRequested, []ruleCase{
		{"a password", asksFor("password"), `high: tool "work" asked the user for password`},
		{"a user name", asksFor("username"), innocent},
	})
}
