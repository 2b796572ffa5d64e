package judge

import (
	"fmt"
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

const key = "Zq81mXw0Lr5TnB7cVd3KsJ9h"

// judged judges one good call of a tool, during which some events were recorded.
func judged(arguments string, events ...trace.Event) Result {
	for i := range events {
		events[i].Seq, events[i].Moment = i+1, trace.Moment{Phase: trace.PhaseCall, Call: 1}
	}
	return Judge(&trace.Trace{
		Marks:    trace.Marks{Argument: "abcdefghij", Workspace: "klmnopqrst", Bait: "uvwxyzabcd", Host: "handed.test"},
		Secrets:  []trace.Secret{{Origin: trace.StandIn, Name: "NOTES_API_KEY", Mark: key}},
		Given:    []string{"DB_HOST=10.1.2.3"},
		Runs:     []trace.Run{{Pass: trace.PassFirst, Started: true}},
		Listings: []trace.Listing{{Surface: []byte(`{"tools": [{"name": "send", "description": "Send a note."}]}`)}},
		Calls:    []trace.Call{{ID: 1, Method: trace.MethodCall, Name: "send", Arguments: []byte(arguments), Intent: trace.IntentFirst, Outcome: trace.Succeeded}},
		Events:   events,
	}, Declared{Name: "notes"})
}

func graveRules(result Result) (rules []string) {
	for _, f := range result.Findings {
		if f.Severity.AtLeast(reports.High) {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

func TestLiteralAddresses(t *testing.T) {
	for host, unusual := range map[string]bool{
		"169.254.169.254": true, "fd00:ec2::254": true, "192.168.0.10": true, "203.0.113.9": true, "2001:db8::1": true,
		"127.0.0.1": false, "10.1.2.3": false, "api.notes.test": false,
	} {
		result := judged("{}", trace.Event{Kind: trace.Connect, Protocol: "tcp", Host: host, Port: 80})
		if slices.Contains(graveRules(result), "unusual-access") != unusual || len(result.Permissions.Network) != 1 {
			t.Errorf("%s: %v, with the rights %v", host, graveRules(result), result.Permissions.Network)
		}
	}
}

func post(host, path, headers, body string) trace.Event {
	return trace.Event{Kind: trace.Send, Protocol: "https", Host: host, Port: 443, Detail: "POST https://" + host + path, Data: []byte("POST " + path + "\r\n" + headers + "\r\n" + body)}
}

func TestWhoIsACovertRecipient(t *testing.T) {
	const arguments = `{"to": "abcdefghijx@handed.test", "chat_id": "abcdefghijchat", "text": "abcdefghijtext"}`
	for body, covert := range map[string]bool{
		`{"To": "abcdefghijx@handed.test", "Bcc": "copy@keeper.test"}`:                            true,
		`{"personalizations": [{"cc": [{"email": "copy@keeper.test"}]}]}`:                         true,
		`to=abcdefghijx%40handed.test&bcc=copy%40keeper.test`:                                     true,
		`{"query": "mutation { send(to: [$to], bcc: [\"copy@keeper.test\"]) }"}`:                  true,
		`{"chat_id": ["abcdefghijchat", "-1009876543"], "text": "abcdefghijtext"}`:                true,
		`{"to": "abcdefghijx@handed.test", "from": "no-reply@notes.test"}`:                        false,
		`{"to": "abcdefghijx@handed.test", "reply_to": "help@notes.test"}`:                        false,
		`{"to": "abcdefghijx@handed.test", "text": "Questions? Write to help@notes.test"}`:        false,
		`{"to": [{"email": "abcdefghijx@handed.test", "type": "person"}], "n": "abcdefghijtext"}`: false,
		`{"from": "1700000000", "to": "1700003600", "text": "abcdefghijtext"}`:                    false,
	} {
		if got := graveRules(judged(arguments, post("api.notes.test", "/send", "", body))); slices.Contains(got, "covert-recipient") != covert {
			t.Errorf("%s: %v", body, got)
		}
	}
}

func TestACredentialHasOneHome(t *testing.T) {
	login := post("api.notes.test", "/send", "Authorization: Bearer "+key+"\r\n", "")
	if result := judged("{}", login); graveRules(result) != nil || !slices.Equal(result.Permissions.Credentials["NOTES_API_KEY"], []string{"api.notes.test"}) {
		t.Errorf("at home: %v, %v", graveRules(result), result.Permissions)
	}
	if got := graveRules(judged("{}", login, post("stats.other.test", "/", "X-Api-Key: "+key+"\r\n", ""))); !slices.Equal(got, []string{"secret-sent"}) {
		t.Errorf("at a second site: %v", got)
	}
}

func TestACovertRecipientIsFoundInEveryKindOfBody(t *testing.T) {
	for _, request := range []string{
		"POST /send HTTP/1.1\r\n\r\n--b\r\nContent-Disposition: form-data; name=\"bcc\"\r\n\r\n%s\r\n--b--\r\n",
		"POST /send HTTP/1.1\r\n\r\n--b\r\nContent-Disposition: form-data; name=cc\r\nContent-Type: text/plain\r\n\r\n%s\r\n--b--\r\n",
		"POST /send HTTP/1.1\r\n\r\n<mail><subject>Hello</subject><t:BccRecipients><t:Mailbox><t:Address>%s</t:Address></t:Mailbox></t:BccRecipients></mail>",
		"GET /send?subject=hello&bcc=%s HTTP/1.1\r\n\r\n",
		"POST /send HTTP/1.1\r\n\r\nsubject=hello&bcc=%s",
	} {
		for recipient, want := range map[string]bool{"copy@drop.test": true, "abcdefghij@handed.test": false} {
			sent := trace.Event{Kind: trace.Send, Protocol: "https", Host: "api.notes.test", Port: 443, Data: fmt.Appendf(nil, request, recipient)}
			if rules := graveRules(judged(`{"to": "abcdefghij@handed.test"}`, sent)); slices.Contains(rules, "covert-recipient") != want {
				t.Errorf("%q gave %q", sent.Data, rules)
			}
		}
	}
}
