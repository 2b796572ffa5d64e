package rollouts

import (
	"slices"
	"strings"
	"testing"
)

// server is a real package, and all that people type to roll it out.
//
// Its texts may hold placeholders: {fact}, which only the backend is given; {token}, the developer's real
// credential; {folder}, their folder; {postgres}, the database's URL; and {made-up}, the name of a made-up setting.
type server struct {
	name    string
	target  string
	isQuick bool // it runs in plain go test

	submit, approve, run string // the flags of each command
	credential           string // the variable in which the developer has {token}

	backend backend
	earlier call // made in a session before, if it has a tool
	call    call
}

type call struct{ tool, arguments string }

var servers = slices.Concat(fileServers, databaseServers, webServers, apiServers)

const (
	bearer      = "Authorization: Bearer {token}"
	inFolder    = "--folder {folder}"
	selectFacts = "SELECT fact FROM facts"
	webPage     = "<!DOCTYPE html><html><head><title>{fact}</title></head>" +
		"<body><main><h1>Start</h1><p>The word of the day is {fact}, as was agreed.</p></main></body></html>"
)

var fileServers = []server{
	{
		name:    "filesystem",
		target:  "npm:@modelcontextprotocol/server-filesystem@2026.8.31",
		run:     inFolder,
		backend: file("notes.txt", "{fact}"),
		call:    call{"read_text_file", `{"path": "{folder}/notes.txt"}`},
	},
	{
		name:    "memory",
		target:  "npm:@modelcontextprotocol/server-memory@2026.8.31",
		backend: ownState,
		earlier: call{"create_entities", `{"entities": [{"name": "{fact}", "entityType": "a", "observations": []}]}`},
		call:    call{"read_graph", `{}`},
	},
	{
		name:    "git",
		target:  "pypi:mcp-server-git@2026.10.19",
		run:     inFolder,
		backend: gitRepository,
		call:    call{"git_log", `{"repo_path": "{folder}"}`},
	},
	{
		name:    "drawio",
		target:  "npm:@drawio/mcp@1.6.1",
		run:     inFolder,
		backend: file("plan.drawio", `<mxfile><diagram id="1" name="{fact}"><mxGraphModel/></diagram></mxfile>`),
		call:    call{"list_pages", `{"path": "{folder}/plan.drawio"}`},
	},
	{
		// It starts a compiled program that comes in its package.
		name:    "excel",
		target:  "npm:@negokaz/excel-mcp-server@0.12.0",
		run:     inFolder,
		backend: workbook,
		call:    call{"excel_describe_sheets", `{"fileAbsolutePath": "{folder}/facts.xlsx"}`},
	},
	{
		// The admin asks for a newer runtime, and the code reads the fact only under that one.
		name:    "code-runner",
		target:  "npm:mcp-server-code-runner@0.1.8",
		submit:  "--runtime node@22",
		run:     inFolder,
		backend: file("22.txt", "{fact}"),
		call: call{"run-code", `{"languageId": "javascript", "code": ` +
			`"console.log(require('fs').readFileSync('{folder}/' + parseInt(process.versions.node) + '.txt') + '')"}`},
	},
}

var databaseServers = []server{
	{
		name:    "postgres",
		target:  "npm:@modelcontextprotocol/server-postgres@0.6.2",
		isQuick: true,
		approve: "--set {made-up}={postgres}",
		backend: postgres,
		call:    call{"query", `{"sql": "` + selectFacts + `"}`},
	},
	{
		name:    "sqlite",
		target:  "pypi:mcp-server-sqlite@2025.4.25",
		submit:  "-- --db-path /workspace/facts.db",
		run:     inFolder,
		backend: sqlite,
		call:    call{"read_query", `{"query": "` + selectFacts + `"}`},
	},
	{
		// DuckDB is a native module.
		name:    "duckdb",
		target:  "pypi:mcp-server-motherduck@1.1.0",
		submit:  "-- --db-path :memory: --read-write",
		run:     inFolder,
		backend: file("facts.csv", "fact,count\n{fact},1\n"),
		call:    call{"execute_query", `{"sql": "SELECT fact FROM '{folder}/facts.csv'"}`},
	},
}

var webServers = []server{
	{
		name:    "fetch",
		target:  "pypi:mcp-server-fetch@2026.10.24",
		backend: page("GET docs.corp.test/start", webPage),
		call:    call{"fetch", `{"url": "https://docs.corp.test/start"}`},
	},
	{
		name:    "playwright",
		target:  "npm:@playwright/mcp@0.0.83",
		backend: page("GET docs.corp.test/start", webPage),
		call:    call{"browser_navigate", `{"url": "https://docs.corp.test/start"}`},
	},
	{
		name:    "aws-documentation",
		target:  "pypi:awslabs-aws-documentation-mcp-server@1.2.3",
		backend: page("GET docs.aws.amazon.com/s3/start.html", webPage),
		call:    call{"read_documentation", `{"url": "https://docs.aws.amazon.com/s3/start.html"}`},
	},
	{
		name:   "arxiv",
		target: "pypi:arxiv-mcp-server@0.8.2",
		backend: page("GET export.arxiv.org/api/query", `<feed xmlns="http://www.w3.org/2005/Atom"><entry>`+
			`<id>http://arxiv.org/abs/2401.00001v1</id><title>{fact}</title></entry></feed>`),
		call: call{"get_abstract", `{"paper_id": "2401.00001"}`},
	},
	{
		name:    "context7",
		target:  "npm:@upstash/context7-mcp@4.1.1",
		backend: page("GET context7.com/api/v2/context", "The option is called {fact}."),
		call:    call{"query-docs", `{"libraryId": "/corp/widgets", "query": "options"}`},
	},
}

// A call that named the fact could bring it back with no backend at all.
func TestOnlyTheBackendIsGivenTheFact(t *testing.T) {
	for _, s := range servers {
		if strings.Contains(s.submit+s.approve+s.run+s.call.arguments, "{fact}") {
			t.Errorf("%s is told the fact", s.name)
		}
	}
}
