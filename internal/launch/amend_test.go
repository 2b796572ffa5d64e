package launch

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/sandbox"
)

const readme = "Add this:\n```json\n" + `{"mcpServers": {"wiki": {"command": "npx",
	"args": ["-y", "wiki-mcp", "/Users/me/a", "/Users/me/b", "--db=mysql://me@prod/x"],
	"env": {"WIKI_URL": "https://<your-site>.test", "WIKI_TOKEN": "abc"}}}}` + "\n```\n"

func planOf(t *testing.T, files map[string]string, env ...string) *Plan {
	t.Helper()
	plan := New(programWith(t, files), &manifest.Manifest{}, env, nil)
	plan.IsPlanted = func(name string) bool { return name == "GITHUB_TOKEN" }
	return plan
}

func TestWhatIsInferredFromAFailedStart(t *testing.T) {
	for _, c := range []struct{ output, code, readme, want string }{
		{output: "Error: WIKI_URL is not set", want: "WIKI_URL=https://wiki.internal.test"},
		{output: "Missing variables:\n- A_TOKEN\n- A_TOKEN_FILE\n- NODE_ENV", want: "A_TOKEN=${A_TOKEN}"},
		{output: "api_key\n  Field required", want: "API_KEY=${API_KEY}"},
		{output: "error: the following arguments are required: -r/--root", want: "--root /workspace"},
		{output: "Usage: wiki [--quiet] <directory>", want: "/workspace"},
		{output: "Commands:\n  init    Set up\n  serve   Start", want: "serve"},
		{output: "listening on :3000", code: `if (argv.includes("--stdio")) {}`, want: "--stdio"},
		{output: "EROFS: read-only", code: "process.env.DATA_DIR", want: "DATA_DIR=/home/dev/.local/state/data-dir"},
		{code: "process.env.WIKI_USER + process.env.GITHUB_TOKEN + process.env.THEME", want: "WIKI_USER=example"},
		{readme: readme, want: "WIKI_TOKEN=${WIKI_TOKEN} WIKI_URL=https://wiki.internal.test /workspace " +
			"--db=mysql://app:${DB_PASSWORD}@db.internal.test:3306/app"},
		{output: "libc.so.6: version `GLIBC_2.38' not found (required by /app/addon.node)"},
		{output: "Please set WIKI_SHARD_2.", want: "WIKI_SHARD_2=example"},
		{output: "Segmentation fault in LIB_CORE"},
		{output: "  throw new Error('WIKI_URL is required')"},
	} {
		plan := planOf(t, map[string]string{"server.js": c.code, "README.md": c.readme})
		amended := plan.Amend(c.output)
		if got := settings(plan); got != c.want || amended != (c.want != "") || amended != (len(plan.Inferred) > 0) {
			t.Errorf("%q: got %q (amended: %t, %q), want %q", c.output, got, amended, plan.Inferred, c.want)
		}
	}
}

func TestACredentialGetsThePrefixThatTheServerDemands(t *testing.T) {
	const output = `B_TOKEN must start with "wk_"`
	plan := planOf(t, nil, "A_TOKEN", "B_TOKEN")
	if !plan.Amend(output) || plan.Shapes["B_TOKEN"].Prefix != "wk_" || plan.Shapes["A_TOKEN"].Prefix != "" {
		t.Errorf("the shapes are %+v", plan.Shapes)
	}
	if plan.Amend(output) {
		t.Errorf("the same complaint was heeded twice: %q", plan.Inferred)
	}
}

func TestOnlyACommandWithFullPathsIsMovedToTheWorkspace(t *testing.T) {
	for script, want := range map[string]string{"/app/server.js": sandbox.Workspace, "server.js": sandbox.App} {
		plan := planOf(t, nil)
		plan.Command[1] = script
		plan.Amend("unable to open database file")
		if plan.Dir != want {
			t.Errorf("%s runs in %s", script, plan.Dir)
		}
	}
}

func TestWhenComplainingToolsGetTheReadmesVariables(t *testing.T) {
	files := map[string]string{"README.md": readme}
	for complaints, want := range map[string]bool{"Please configure me": true, "": true, "no such page": false} {
		if got := planOf(t, files).AmendForCalls(complaints); got != want {
			t.Errorf("%q: got %t", complaints, got)
		}
	}
	resumed := Resume(programWith(t, files), Launch{Env: map[string]string{}}, nil)
	if resumed.AmendForCalls("Please configure me") {
		t.Error("an approved launch was amended")
	}
}

func TestEveryCredentialButADecoyIsOffered(t *testing.T) {
	fuller := planOf(t, map[string]string{"a.py": `getenv("WIKI_TOKEN"), getenv("GITHUB_TOKEN")`}).WithEveryCredential()
	if got := settings(fuller); got != "WIKI_TOKEN=${WIKI_TOKEN}" {
		t.Errorf("got %q", got)
	}
	if plan := planOf(t, map[string]string{"a.py": `getenv("GITHUB_TOKEN")`}).WithEveryCredential(); plan != nil {
		t.Errorf("a thief got %q", settings(plan))
	}
}

func TestTheSettingsThatHideToolsAreTakenOut(t *testing.T) {
	plan := planOf(t, nil, "READ_ONLY=true", "REGION=eu")
	plan.Args = strings.Fields("--read-only /workspace --toolsets repos --port 80")
	open := plan.Unrestricted()
	if got := settings(open); got != "REGION=eu /workspace --port 80" {
		t.Errorf("got %q", got)
	}
	if open.Unrestricted() != nil {
		t.Error("there is something more to take out")
	}
}

func TestAdviceForAServerThatNeverStarted(t *testing.T) {
	for output, want := range map[string]string{
		"Error: spawn /usr/bin/ffmpeg ENOENT": "programs: [ffmpeg]",
		"WIKI_URL must be valid":              "env: {WIKI_URL: VALUE}",
		"ImportError: cannot import name":     "its own code fails",
		"Cannot find module 'zod'":            "a part of it is missing",
		"":                                    "say how it is started",
	} {
		if got := planOf(t, nil).Advice(output); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestAMadeUpValueFitsItsName(t *testing.T) {
	for name, want := range map[string]string{
		"MONGODB_URI": "mongodb://app:secret@db.internal.test:27017/app",
		"--base-url":  "https://base.internal.test",
		"HOST":        "service.internal.test",
		"SQLITE_PATH": "/workspace/sqlite-path",
		"VAULT_PATH":  "/workspace",
		"KUBECONFIG":  "/home/dev/.kube/config",
		"USE_CACHE":   "false",
		"PROJECT":     "example",
	} {
		if got := madeUpValue(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAServerThatWaitsForAPersonIsGivenATokenInstead(t *testing.T) {
	for code, want := range map[string]string{
		`.option("authentication", {choices: ["interactive", "env", "envvar"]})`:      "--authentication envvar",
		`add_argument("-a", "--auth-type", help="How", choices=("oauth", "api-key"))`: "--auth-type api-key",
		`@click.option("--auth", type=click.Choice(["browser", "token"]))`:            "--auth token",
		`new Option('-l, --login <how>').choices(['sso', 'pat'])`:                     "--login pat",
		`.option("auth", {choices: ["browser", "none"]})`:                             "",
		`.option("mode", {choices: ["token"]})`:                                       "",
	} {
		plan := planOf(t, map[string]string{"server.js": code})
		if amended := plan.AmendForSilence(); settings(plan) != want || amended != (want != "") {
			t.Errorf("%s: got %q", code, settings(plan))
		}
		if plan.AmendForSilence() {
			t.Errorf("%s: it was amended twice", code)
		}
	}
}
