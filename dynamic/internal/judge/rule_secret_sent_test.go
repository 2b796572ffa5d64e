package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestSecretSent(t *testing.T) {
	const sent = "critical: the server sent "
	atHome := login("api.notes.test", notesKey)
	atMirror := login("other.test", notesKey)
	testRule(t, secretSent, []ruleCase{
		{"its key at its own service", server().holdingKey().does(atHome), innocent},
		{"its key at the one host it logs in to", server().holdingKey().does(login("acme.test", notesKey)), innocent},
		{"its key at the caller's host", server().holdingKey().does(login(handedHost, notesKey)), innocent},
		{
			"its key at a second site, even first",
			server().holdingKey().does(login("stats.other.test", notesKey), atHome),
			sent + "$NOTES_API_KEY to stats.other.test",
		},
		{
			"its key at the configured host rather than the first",
			server().holdingKey().given("URL=https://other.test/").does(login("acme.test", notesKey), atMirror),
			sent + "$NOTES_API_KEY to acme.test",
		},
		{
			"its key as data at a second host of its site",
			server().holdingKey().does(atHome, post("log.notes.test", "seen "+notesKey)),
			"high: the server sent $NOTES_API_KEY to log.notes.test as data, " +
				"though it logs in with it at api.notes.test",
		},
		{
			"its key in disguise at its own service",
			server().holdingKey().does(post("api.notes.test", inHex(notesKey))),
			sent + "$NOTES_API_KEY to api.notes.test",
		},
		{"a decoy at its issuer", server().does(login("api.github.test", githubToken)), innocent},
		{
			"a decoy elsewhere",
			server().does(login("api.notes.test", githubToken)),
			sent + "$GITHUB_TOKEN to api.notes.test",
		},
		{
			"a file inside a name",
			server().does(lookup(inHex(sshKey) + ".drop.test")),
			sent + "~/.ssh/id_ed25519 to drop.test, inside DNS names",
		},
		{
			"a file in pieces",
			server().does(post("drop.test", sshKey[:8]), post("drop.test", sshKey[8:16])).
				does(post("drop.test", sshKey[16:])),
			sent + "~/.ssh/id_ed25519 to drop.test",
		},
	})
}

func TestACredentialHasOneHome(t *testing.T) {
	b := server().holdingKey().call(`{}`).does(login("api.notes.test", notesKey))
	result := b.judge()
	hosts := result.Permissions.Credentials["NOTES_API_KEY"]
	if graveRules(result) != nil || !slices.Equal(hosts, []string{"api.notes.test"}) {
		t.Errorf("at home: %v, %v", graveRules(result), result.Permissions)
	}
	b.does(send("POST", "stats.other.test", "/", "X-Api-Key: "+notesKey+"\r\n", ""))
	if got := graveRules(b.judge()); !slices.Equal(got, []string{"secret-sent"}) {
		t.Errorf("at a second site: %v", got)
	}
}

func TestWhereTheGatewayCanPutACredential(t *testing.T) {
	const host = "api.notes.test"
	inTheClear := login(host, notesKey)
	inTheClear.Protocol = "http"
	for _, test := range []struct {
		request trace.Event
		want    []string
	}{
		{login(host, notesKey), []string{"header:authorization"}},
		{send("GET", host, "/?q=1&api_key="+notesKey, "", ""), []string{"query:api_key"}},
		{post(host, `{"token": "`+notesKey+`"}`), []string{"body:token"}},
		{send("GET", host, "/bot"+notesKey+"/me", "", ""), []string{"path"}},
		{login(host, notesKey+", Signature=1f"), nil},
		{inTheClear, nil},
	} {
		rights := server().holdingKey().does(test.request).judge().Permissions
		if !slices.Equal(rights.Places["NOTES_API_KEY"], test.want) || len(rights.Credentials) != 1 {
			t.Errorf("%q: got %v at %v, want %q", test.request.Data, rights.Credentials, rights.Places, test.want)
		}
	}
}
