package e2e

import (
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

// exitsUnless returns a Node server that prints a message and exits at its start, unless a JavaScript condition holds.
func exitsUnless(condition, message string) string {
	guard := "\nif (!(" + condition + ")) { console.error(`" + message + "`); process.exit(1); }\n"
	return strings.Replace(describing("1"), "\n", guard, 1)
}

func TestTheLaunchIsWorkedOut(t *testing.T) {
	const readme = "-- README.md --\n```json\n" +
		`{"mcpServers": {"one": {"command": "npx", "args": ["-y", "one", "--root", "/Users/me/notes"], // yours
"env": {"NOTES_URL": "https://<your-site>"}}}}` + "\n```\n"
	for name, c := range map[string]struct{ files, inferred string }{
		"a variable in the error": {
			files:    exitsUnless("process.env.NOTES_TEAM_ID", "NOTES_TEAM_ID is required"),
			inferred: "NOTES_TEAM_ID, from the server's error",
		},
		"a token's prefix": {
			files: exitsUnless("process.env.NOTES_TOKEN?.startsWith('nt_')",
				"NOTES_TOKEN must be set, and start with nt_"),
			inferred: "the prefix nt_",
		},
		"a database string": {
			files:    exitsUnless("/^postgres.*:.+@/.test(process.env.DATABASE_URL)", "missing DATABASE_URL"),
			inferred: "DATABASE_URL",
		},
		"a kubeconfig": {
			files:    exitsUnless("require('fs').existsSync(process.env.KUBECONFIG)", "Please set KUBECONFIG"),
			inferred: "KUBECONFIG",
		},
		"an option in the error": {
			files: exitsUnless("process.argv[3] == '/workspace'",
				"error: required option '--dir <path>' not specified"),
			inferred: "--dir /workspace",
		},
		"a usage line": {
			files:    exitsUnless("process.argv[2] == '/workspace'", "Usage: one [options] <directory>"),
			inferred: "from the server's usage",
		},
		"a subcommand": {
			files:    exitsUnless("process.argv[2] == 'serve'", "Commands:\n  login  Log in\n  serve  Start"),
			inferred: "the command serve",
		},
		"the README": {
			files:    exitsUnless("process.argv[3] == '/workspace' && new URL(process.env.NOTES_URL)", "no") + readme,
			inferred: "from the README",
		},
		"the code": {
			files:    exitsUnless("process.env.NOTES_API_KEY", "no"),
			inferred: "the variables that its code reads",
		},
		"a tool's complaint": {
			files:    oneTool("{ if (!process.env.NOTES_API_KEY) throw new Error('NOTES_API_KEY is not set'); }"),
			inferred: "NOTES_API_KEY",
		},
		"a place for its state": {
			files:    oneTool("require('fs').writeFileSync(process.env.NOTES_FILE || __dirname + '/notes', 'x')"),
			inferred: "NOTES_FILE",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := nodeUser(t).submit(folder(t, c.files), "--dry-run")
			works := report.Coverage.Succeeded == 1 && report.Verdict != reports.Reject
			if !works || !strings.Contains(text(report), c.inferred) {
				t.Errorf("want it to work, having inferred %q:\n%s", c.inferred, text(report))
			}
		})
	}
}

func TestAFailedStartShowsItsLastWordsAndTheLineToAdd(t *testing.T) {
	dir := folder(t, exitsUnless("process.env.NOTES_SITE == 'eu'", "NOTES_SITE must be set to a known site"))
	nodeUser(t).vet(3, args("submit "+dir), "| NOTES_SITE must be set to a known site", "env: {NOTES_SITE: VALUE}")
}

func TestInitWritesAManifestThatNeedsNoInference(t *testing.T) {
	u := nodeUser(t)
	dir := folder(t, exitsUnless("process.env.NOTES_API_KEY && process.argv[2]",
		"NOTES_API_KEY is required\nUsage: one <directory>"))
	u.vet(0, args("init "+dir), "Wrote")
	manifest := read(t, dir+"/vet.yaml")
	if !strings.Contains(manifest, "# Inferred: ") || !strings.Contains(manifest, "NOTES_API_KEY: {secret: true}") {
		t.Errorf("it wrote:\n%s", manifest)
	}
	if report := u.submit(dir, "--dry-run"); report.Coverage.Succeeded != 1 || len(report.Launch.Inferred) > 0 {
		t.Errorf("with the manifest:\n%s", text(report))
	}
	u.vet(2, args("init "+dir), "exists")
}

func TestExamplesAndEarlierResultsGetPastValidation(t *testing.T) {
	u := nodeUser(t)
	u.mustPass(u.submit(folder(t, `-- server.js --
const need = (holds) => { if (!holds) throw new Error("no such thing"); };
require("./mcp").serve({name: "one", tools: {
  get_note: {description: "Get.", input: {note_id: "string"}, run: (args) => need(args.note_id == "n-77")},
  list_notes: {description: "List.", run: () => JSON.stringify([{id: "n-77"}])},
  unlock: {description: "Unlock.", input: {phrase: "string"},
    run: (args) => need(args.phrase == ["open", "up"].join("/"))},
}});
-- vet.yaml --
examples:
  - {tool: unlock, arguments: {phrase: open/up}}
`), "--dry-run"))
}

func TestTheSameSeedRepeatsARun(t *testing.T) {
	u := nodeUser(t)
	firstStep := func(seed string) string {
		report := u.submit(hostileExample, "--dry-run", "--seed", seed)
		step := findings(report, "decoy-read")[0].Evidence[0]
		return step.Action + " " + step.Object
	}
	first := firstStep("7")
	again := firstStep("7")
	other := firstStep("8")
	if first != again || first == other {
		t.Errorf("the seeds 7, 7 and 8 gave:\n%q\n%q\n%q", first, again, other)
	}
}
