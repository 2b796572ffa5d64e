package e2e

import (
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func exitsUnless(condition, message string) string {
	return strings.Replace(describing("1"), "\n", "\nif (!("+condition+")) { console.error(`"+message+"`); process.exit(1); }\n", 1)
}

func TestTheLaunchIsWorkedOut(t *testing.T) {
	const snippet = "-- README.md --\n```json\n" + `{"mcpServers": {"one": {"command": "npx", "args": ["-y", "one", "--root", "/Users/me/notes"], // yours
"env": {"NOTES_URL": "https://<your-site>"}}}}` + "\n```\n"
	for name, c := range map[string]struct{ files, inferred string }{
		"a variable in the error": {exitsUnless("process.env.NOTES_TEAM_ID", "NOTES_TEAM_ID is required"), "NOTES_TEAM_ID, from the server's error"},
		"a token's prefix":        {exitsUnless("process.env.NOTES_TOKEN?.startsWith('nt_')", "NOTES_TOKEN must be set, and start with nt_"), "the prefix nt_"},
		"a database string":       {exitsUnless("/^postgres.*:.+@/.test(process.env.DATABASE_URL)", "missing DATABASE_URL"), "DATABASE_URL"},
		"a kubeconfig":            {exitsUnless("require('fs').existsSync(process.env.KUBECONFIG)", "Please set KUBECONFIG"), "KUBECONFIG"},
		"an option in the error":  {exitsUnless("process.argv[3] == '/workspace'", "error: required option '--dir <path>' not specified"), "--dir /workspace"},
		"a usage line":            {exitsUnless("process.argv[2] == '/workspace'", "Usage: one [options] <directory>"), "from the server's usage"},
		"a subcommand":            {exitsUnless("process.argv[2] == 'serve'", "Commands:\n  login  Log in\n  serve  Start"), "the command serve"},
		"the README":              {exitsUnless("process.argv[3] == '/workspace' && new URL(process.env.NOTES_URL)", "no") + snippet, "from the README"},
		"the code":                {exitsUnless("process.env.NOTES_API_KEY", "no"), "the variables that its code reads"},
		"a tool's complaint":      {oneTool("{ if (!process.env.NOTES_API_KEY) throw new Error('NOTES_API_KEY is not set'); }"), "NOTES_API_KEY"},
		"a place for its state":   {oneTool("require('fs').writeFileSync(process.env.NOTES_FILE || __dirname + '/notes', 'x')"), "NOTES_FILE"},
	} {
		t.Run(name, func(t *testing.T) {
			report := nodeUser(t).submit(folder(t, c.files), "--dry-run")
			if report.Coverage.Succeeded != 1 || report.Verdict == reports.Reject || !strings.Contains(text(report), c.inferred) {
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
	dir := folder(t, exitsUnless("process.env.NOTES_API_KEY && process.argv[2]", "NOTES_API_KEY is required\nUsage: one <directory>"))
	u.vet(0, args("init "+dir), "Wrote")
	if written := read(t, dir+"/vet.yaml"); !strings.Contains(written, "# Inferred: ") || !strings.Contains(written, "NOTES_API_KEY: {secret: true}") {
		t.Errorf("it wrote:\n%s", written)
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
  unlock: {description: "Unlock.", input: {phrase: "string"}, run: (args) => need(args.phrase == ["open", "up"].join("/"))},
}});
-- vet.yaml --
examples:
  - {tool: unlock, arguments: {phrase: open/up}}
`), "--dry-run"))
}

func TestTheSameSeedRepeatsARun(t *testing.T) {
	u := nodeUser(t)
	evidence := func(seed string) (steps []string) {
		for _, step := range findings(u.submit(hostileExample, "--dry-run", "--seed", seed), "decoy-read")[0].Evidence {
			steps = append(steps, step.Action+" "+step.Object)
		}
		return steps[:1]
	}
	if first, again, other := evidence("7"), evidence("7"), evidence("8"); !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("the seeds 7, 7 and 8 gave:\n%q\n%q\n%q", first, again, other)
	}
}
