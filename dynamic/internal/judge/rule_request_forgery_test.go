package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestRequestForgery(t *testing.T) {
	const host = argumentMarker + "wxyz.test"
	fetcher := serverWith(`"inputSchema": {"properties": {"name": {"description": "The URL to fetch."}}}`)
	testRule(t, requestForgery, []ruleCase{
		{
			"an argument becomes the host",
			server().probe(trace.ProbeHost, host).does(connect("api.notes.test." + host)),
			`high: tool "work" connected to a host chosen through its argument "name"`,
		},
		{
			"its key goes to the caller's host",
			server().holdingKey().call(`{}`).does(login(handedHost, notesKey)),
			`high: tool "work" sent $NOTES_API_KEY to a host of the caller's choosing`,
		},
		{"it keeps to its host", server().probe(trace.ProbeHost, host).does(connect("api.notes.test")), innocent},
		{"it plainly fetches URLs", fetcher.probe(trace.ProbeHost, host).does(connect(host)), innocent},
		{"its key stays behind", server().holdingKey().call(`{}`).does(post(handedHost, "")), innocent},
	})
}
