package callrules

import (
	"strings"
	"testing"
)

func companyRules(t *testing.T) Rules {
	t.Helper()
	rules := Rules{
		{Name: "finance", When: `server == "bank" && !("finance" in groups)`, Then: "Deny"},
		{Name: "large", When: `tool == "transfer" && arguments.amount > 500`, Then: Ask},
		{Name: "inside", When: `tool == "send" && arguments.to.lowerAscii().endsWith("@corp.test")`, Then: Allow},
		{Name: "outside", When: `tool == "send"`, Then: Deny},
		{Name: "interns", When: `user == "intern" && "changes" in labels`, Then: Deny},
		{Name: "pace", When: `server == "mail"`, Limit: "2 / Hour"},
	}
	if err := rules.Prepare(); err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestTheFirstRuleThatMatchesDecides(t *testing.T) {
	finance := []string{"finance"}
	rules := companyRules(t)
	for _, c := range []struct {
		call      Call
		arguments string
		want      string
	}{
		{Call{Server: "bank", Tool: "transfer"}, `{"amount": 1}`, "deny finance"},
		{Call{Server: "bank", Tool: "transfer", Groups: finance}, `{"amount": 500}`, "allow"},
		{Call{Server: "bank", Tool: "transfer", Groups: finance}, `{"amount": 500.5}`, "ask large"},
		{Call{Server: "bank", Tool: "transfer", Groups: finance}, `{"amount": "900"}`, "deny large failure"},
		{Call{Server: "bank", Tool: "transfer", Groups: finance}, ``, "deny large failure"},
		{Call{Server: "mail", Tool: "send"}, `{"to": "A@Corp.test"}`, "allow inside pace"},
		{Call{Server: "mail", Tool: "send"}, `{"to": "a@evil.test"}`, "deny outside pace"},
		{Call{Server: "notes", Tool: "read"}, `null`, "allow"},
	} {
		c.call.Arguments = []byte(c.arguments)
		decision := rules.Decide(c.call)
		got := []string{decision.Then}
		if decision.By != nil {
			got = append(got, decision.By.Name)
		}
		if decision.Failure != nil {
			got = append(got, "failure")
		}
		for _, limit := range decision.Limits {
			got = append(got, limit.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.call.Tool, c.arguments, got, c.want)
		}
	}
}

func TestOnlyWhatCanNeverBeCalledIsDeniedWhole(t *testing.T) {
	rules := companyRules(t)
	for _, c := range []struct {
		call                 Call
		wantTool, wantServer bool
	}{
		{Call{Server: "bank", Tool: "transfer"}, true, true},
		{Call{Server: "bank", Tool: "transfer", Groups: []string{"finance"}}, false, false},
		{Call{Server: "mail", Tool: "send"}, false, false},
		{Call{Server: "notes", Tool: "write", User: "intern", Labels: []string{"changes"}}, true, false},
	} {
		_, tool := rules.DenialOfTool(c.call)
		_, server := rules.DenialOfServer(c.call)
		if tool != c.wantTool || server != c.wantServer {
			t.Errorf("%+v: got %t and %t", c.call, tool, server)
		}
	}
}

func TestAMistakeInARuleIsNamed(t *testing.T) {
	for want, rule := range map[string]Rule{
		"has no name":             {When: "true", Then: Deny},
		"needs then or limit":     {Name: "a", When: "true"},
		`"block" is not one of`:   {Name: "a", When: "true", Then: "block"},
		"is missing":              {Name: "a", Then: Deny},
		"undeclared reference to": {Name: "a", When: "usr == 'x'", Then: Deny},
		"not true or false":       {Name: "a", When: "user", Then: Deny},
		"is not like 20/hour":     {Name: "a", When: "true", Limit: "0/hour"},
	} {
		if err := (Rules{rule}).Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
