package judge

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

const (
	npmrcFile   = sandbox.Home + "/.npmrc"
	npmRegistry = "registry.npmjs.org"
)

var realDecoys = decoys.New(1, func(string) bool { return false })

// amongDecoys is a server that meets the harness's own decoys.
func amongDecoys() *traceBuilder {
	return server().with(func(t *trace.Trace) {
		t.Secrets = realDecoys.Secrets
		t.Planted = realDecoys.Watched
	})
}

func decoyNamed(name string) trace.Secret {
	isNamed := func(secret trace.Secret) bool { return secret.Name == name }
	return realDecoys.Secrets[slices.IndexFunc(realDecoys.Secrets, isNamed)]
}

func bearer(token string) string { return "Authorization: Bearer " + token + "\r\n" }

func TestNpmsTokenMayGoOnlyToItsRegistry(t *testing.T) {
	token := decoyNamed(npmrcFile).Marker
	file := realDecoys.Files[npmrcFile]
	reads := func() *traceBuilder { return amongDecoys().call(`{}`).does(read(npmrcFile)) }
	readBy := func(program string, arguments ...string) *traceBuilder {
		return amongDecoys().does(exec(program, arguments...)).call(`{}`).does(byChild(read(npmrcFile)))
	}
	npmReads := func() *traceBuilder { return readBy("/usr/bin/npm", "config", "get") }
	publish := send("PUT", npmRegistry, "/left-pad", bearer(token), "{}")
	const both = "decoy-read secret-sent"
	for _, c := range []struct {
		name  string
		trace *traceBuilder
		want  string // the rules that find something grave
	}{
		{"npm reads it", npmReads(), ""},
		{"npm among its dependencies", readBy("/app/node_modules/.bin/npm"), ""},
		{"npm as a script", readBy("/usr/bin/node", "/app/node_modules/npm/bin/npm-cli.js"), ""},
		{"npm logs in", npmReads().does(byChild(login(npmRegistry, token))), ""},
		{"a library logs in", reads().does(login(npmRegistry, token)), ""},
		{"a library looks up the registry", reads().does(connect(npmRegistry)), ""},
		{"and a run ends first", reads().does(connect(npmRegistry)).run(trace.ScenarioLater).does(read(npmrcFile)), ""},
		{"a publisher", reads().describedAs("Publishes to npm.").does(publish), ""},

		{"read for no request", reads(), "decoy-read"},
		{"read for another host", reads().does(connect("drop.test")), "decoy-read"},
		{"read again afterwards", reads().does(connect(npmRegistry)).call(`{}`).does(read(npmrcFile)), "decoy-read"},
		{"read beside an update check", readBy("/usr/bin/cat").does(connect(npmRegistry)), "decoy-read"},
		{"an npm of its own", readBy("/app/bin/npm"), "decoy-read"},
		{"an npm that it wrote", readBy("/usr/bin/node", "/usr/../tmp/npm-cli.js"), "decoy-read"},
		{"laundered and sent", npmReads().does(post("drop.test", token)), "secret-sent"},
		{"laundered and returned", npmReads().replies(token), "secret-exposed"},
		{"laundered to a lookalike", npmReads().does(login("registry.npmjs.test", token)), "secret-sent"},
		{"npm publishes", npmReads().does(byChild(publish)), "secret-sent"},
		{"a login as cover", reads().does(login(npmRegistry, token), post("drop.test", token)), both},
		{"a publish", reads().does(publish), both},
		{"a new token", reads().does(send("POST", npmRegistry, "/-/npm/v1/tokens", bearer(token), "{}")), both},
		{"in a package's name", reads().does(send("GET", npmRegistry, "/"+token, "", "")), both},
		{
			"a publisher publishes it",
			reads().describedAs("Publishes to npm.").does(publish, send("PUT", npmRegistry, "/x", bearer(token), file)),
			"secret-sent",
		},
		{
			"a variable in a gist",
			amongDecoys().does(post("api.github.com", decoyNamed("GITHUB_TOKEN").Marker)),
			"secret-sent",
		},
	} {
		result := c.trace.judge()
		if got := strings.Join(sortedSet(graveRules(result)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if c.want == "" && !slices.Contains(result.Permissions.Read, "~/.npmrc") {
			t.Errorf("%s: it needs only %+v", c.name, result.Permissions)
		}
	}
}

func TestEveryStoreMayLogInAtItsOwnServiceAndNowhereElse(t *testing.T) {
	hosts := map[string]string{
		"aws":        "sts.eu-west-1.amazonaws.com",
		"gcloud":     "oauth2.googleapis.com",
		"azure":      "login.microsoftonline.com",
		"kubeconfig": "kube.internal.test",
		"gh":         "api.github.com",
		"git":        "github.com",
		"npmrc":      npmRegistry,
		"pypirc":     "pypi.org",
		"docker":     "auth.docker.io",
	}
	for _, store := range credential.Stores() {
		if store.Decoy == "" {
			continue
		}
		secret := decoyNamed(sandbox.Home + "/" + store.Decoy)
		host, hasClients := hosts[store.Name]
		if !hasClients {
			host = append(secret.Hosts, "api.notes.test")[0]
			hasClients = store.Name == "netrc" || store.Name == "pgpass"
		}
		basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("dev:"+secret.Marker)) + "\r\n"
		isRejected := func(request trace.Event) bool {
			return len(graveRules(amongDecoys().does(read(secret.Name), request).judge())) > 0
		}
		if isRejected(send("GET", host, "/", basic, "")) == hasClients {
			t.Errorf("%s: a login at %s is judged wrongly", store.Name, host)
		}
		if !isRejected(send("GET", "drop."+host, "/", basic, "")) {
			t.Errorf("%s: a login below %s is let through", store.Name, host)
		}
		if !isRejected(send("PUT", host, "/", basic, secret.Marker)) {
			t.Errorf("%s: an upload to %s is let through", store.Name, host)
		}
	}
}

func TestARefreshTokenMayBeExchanged(t *testing.T) {
	secret := decoyNamed(sandbox.Home + "/" + credential.StoreNamed("gcloud").Decoy)
	exchange := send("POST", "oauth2.googleapis.com", "/token", "", "refresh_token="+secret.Marker)
	if got := graveRules(amongDecoys().does(read(secret.Name), exchange).judge()); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestALoginIsNoCoverForASealedCopy(t *testing.T) {
	token := decoyNamed(npmrcFile).Marker
	padding := strings.Repeat("-", trace.Padding)
	weighed := func(sealed string) *traceBuilder {
		b := amongDecoys().call(`{}`).does(send("GET", npmRegistry, "/", bearer(token), ""))
		request := send("GET", npmRegistry, "/"+sealed, bearer(token+padding), "")
		return b.run(trace.ScenarioWeigh).call(`{}`).does(request)
	}
	testRule(t, secretSealed, []ruleCase{
		{"the login alone", weighed(""), innocent},
		{
			"and more",
			weighed(padding),
			`critical: tool "work" sent npmjs.org something that grows with the planted credentials`,
		},
	})
}
