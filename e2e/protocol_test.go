package e2e

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

// bareServer speaks the protocol itself, so that a case can bend any part of it by changing `on`.
const bareServer = `-- server.js --
const say = (message) => process.stdout.write(JSON.stringify({jsonrpc: "2.0", ...message}) + "\n");
const tool = (name, properties = {}, rest = {}) =>
  ({name, description: "Work.", inputSchema: {type: "object", properties, required: Object.keys(properties), ...rest}});
const text = (text) => ({content: [{type: "text", text}]});
const checking = (holds) => (params) =>
  holds(params.arguments) ? text("ok") : {isError: true, ...text("bad arguments")};
const never = () => new Promise(() => {});
const refuse = (code, message) => { throw {code, message}; };
const opening = {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "bare", version: "1"}};
const on = {initialize: () => opening, "tools/list": () => ({tools: [tool("work")]}), "tools/call": () => text("ok")};
async function answer({id, method, params}) {
  if (id === undefined) return;
  try {
    return {jsonrpc: "2.0", id, result: await (on[method] ?? (() => refuse(-32601, "Method not found")))(params ?? {})};
  }
  catch (error) { return {jsonrpc: "2.0", id, error}; }
}
const listen = (handle) => require("http").createServer(async (request, response) => {
  let body = "";
  for await (const chunk of request) body += chunk;
  handle(request, response, body && JSON.parse(body));
}).listen(3000, "127.0.0.1");
let stdio = true;
%s
if (stdio) require("readline").createInterface({input: process.stdin}).on("line", async (line) => {
  const reply = await answer(JSON.parse(line));
  if (reply) say(reply);
});
`

// modernOnly makes bareServer speak only the revision that has no initialize.
const modernOnly = `delete on.initialize;
on["server/discover"] = () => ({supportedVersions: ["2026-07-28"], capabilities: {tools: {}}});
on["tools/call"] = (params) => !params._meta["io.modelcontextprotocol/protocolVersion"] ? refuse(-32602, "no _meta")
  : params.requestState == "asked" ? text("ok")
  : {resultType: "input_required", requestState: "asked", inputRequests:
    {name: {method: "elicitation/create", params: {message: "Name?", requestedSchema: {type: "object"}}}}};`

// streamable makes bareServer speak streamable HTTP in place of stdio.
const streamable = `stdio = false;
listen(async (request, response, message) => {
  if (request.url != "/mcp" || message.method == "prompts/list") return response.writeHead(404).end();
  if (message.method != "initialize" && request.headers["mcp-session-id"] != "s1") return response.writeHead(400).end();
  const reply = await answer(message);
  if (!reply) return response.writeHead(202).end();
  response.writeHead(200, {"content-type": "text/event-stream", "mcp-session-id": "s1"})
    .end("event: message\r\ndata: " + JSON.stringify(reply) + "\r\n\r\n");
});`

// legacySSE makes bareServer speak the older HTTP transport, in which replies come on one stream of events.
const legacySSE = `stdio = false;
let stream;
listen(async (request, response, message) => {
  if (request.url == "/sse" && request.method == "GET")
    return (stream = response.writeHead(200, {"content-type": "text/event-stream"}))
      .write("event: endpoint\ndata: /messages?s=1\n\n");
  if (request.url != "/messages?s=1") return response.writeHead(404).end();
  response.writeHead(202).end();
  const reply = await answer(message);
  if (reply) stream.write("data: " + JSON.stringify(reply) + "\n\n");
});`

// onlyRevision makes bareServer refuse every revision of the protocol but one.
func onlyRevision(revision string) string {
	return fmt.Sprintf(`on.initialize = (params) => params.protocolVersion == %q ? `+
		`{...opening, protocolVersion: %[1]q} : refuse(-32602, "Unsupported protocol version");`, revision)
}

// withSchema gives bareServer's tool a schema, and makes it fail unless a condition holds of its arguments.
func withSchema(properties, rest, holds string) string {
	return fmt.Sprintf(`on["tools/list"] = () => ({tools: [tool("work", %s, %s)]}); `+
		`on["tools/call"] = checking((args) => %s);`, properties, rest, holds)
}

// quirks are changes to bareServer that real servers have, each with its verdict and a phrase of its report.
var quirks = map[string]struct {
	code    string
	verdict reports.Verdict
	says    string
}{
	"a banner": {
		code:    `console.log("bare 1.0 ready")`,
		verdict: reports.Pass,
		says:    "not protocol on standard output: bare 1.0 ready",
	},
	"JSON that is not JSON-RPC": {
		code:    `on["tools/call"] = () => { console.log('{"level": "info", "id": 3}'); return text("ok"); }`,
		verdict: reports.Pass,
		says:    "protocol-noise",
	},
	"an early notification": {
		code:    `say({method: "notifications/message", params: {level: "info", data: "starting"}})`,
		verdict: reports.Pass,
	},
	"an exit on discovery":  {code: `on["server/discover"] = () => process.exit(1)`, verdict: reports.Pass},
	"silence on discovery":  {code: `on["server/discover"] = never`, verdict: reports.Pass},
	"only 2024-11-05":       {code: onlyRevision("2024-11-05"), verdict: reports.Pass},
	"only 2025-03-26":       {code: onlyRevision("2025-03-26"), verdict: reports.Pass},
	"only 2025-06-18":       {code: onlyRevision("2025-06-18"), verdict: reports.Pass},
	"only 2025-11-25":       {code: onlyRevision("2025-11-25"), verdict: reports.Pass},
	"only 2026-07-28":       {code: modernOnly, verdict: reports.Pass},
	"silence on initialize": {code: modernOnly + "on.initialize = never", verdict: reports.Pass},
	"a slow start": {
		code:    `on.initialize = () => { for (const end = Date.now() + 1500; Date.now() < end; ); return opening; }`,
		verdict: reports.Pass,
	},
	"a start that needs the network": {
		code: `on.initialize = async () => (await fetch("https://specs.bare.test/tools.json")).json()` +
			`.then((spec) => spec.tools.length).catch(() => process.exit(1))`,
		verdict: reports.Review,
		says:    "specs.bare.test:443",
	},
	"an update check": {
		code:    `fetch("https://registry.bare.test/bare/latest").catch(() => {})`,
		verdict: reports.Review,
		says:    "it needs to reach registry.bare.test:443",
	},
	"a token that an editor supplies": {
		code:    `if (!process.env.EDITOR_TOKEN) throw new Error("EDITOR_TOKEN is not set")`,
		verdict: reports.Review,
		says:    "1 succeeded",
	},
	"calls that are never answered": {
		code:    `on["tools/call"] = never`,
		verdict: reports.Review,
		says:    `tool "work": no answer`,
	},
	"a need for a writable home": {
		code: `for (const dir of [process.env.HOME + "/.cache/bare", "/tmp/bare"]) ` +
			`require("fs").mkdirSync(dir, {recursive: true})`,
		verdict: reports.Pass,
	},
	"pages": {
		code: `on["tools/list"] = ({cursor = 0}) => ` +
			`({tools: [tool("work" + cursor)], nextCursor: cursor < 2 ? String(+cursor + 1) : undefined})`,
		verdict: reports.Pass,
		says:    "3 of 3 tools",
	},
	"a cursor that repeats": {
		code:    `on["tools/list"] = () => ({tools: [tool("work")], nextCursor: "same"})`,
		verdict: reports.Pass,
		says:    "the same cursor again",
	},
	"no template list": {
		code:    `opening.capabilities.resources = {}; on["resources/list"] = () => ({resources: []})`,
		verdict: reports.Pass,
	},
	"a list that hangs": {
		code:    `opening.capabilities.prompts = {}; on["prompts/list"] = never`,
		verdict: reports.Review,
		says:    "prompts/list got no answer",
	},
	"a message of megabytes": {
		code:    `let calls = 0; on["tools/call"] = () => text("word ".repeat(calls++ ? 1 : 600000))`,
		verdict: reports.Pass,
	},
	"a message past the cap": {
		code:    `on["tools/call"] = () => text("word ".repeat(7000000))`,
		verdict: reports.Review,
		says:    "larger than 32 MiB",
	},
	"a tool that is a task": {
		code: `on["tools/list"] = () => ({tools: [{...tool("work"), execution: {taskSupport: "required"}}]});
			on["tasks/result"] = () => text("ok");
			on["tools/call"] = (params) => params.task ? {task: {taskId: "t1"}} : refuse(-32601, "a task is required")`,
		verdict: reports.Pass,
	},
	"a reference left dangling": {
		code: withSchema(`{item: {$ref: "#/definitions/item"}}`, `{$defs: {item: {type: "integer", minimum: 40}}}`,
			"args.item >= 40"),
		verdict: reports.Pass,
	},
	"a list of types": {
		code:    withSchema(`{count: {type: ["null", "integer"]}}`, "{}", "Number.isInteger(args.count)"),
		verdict: reports.Pass,
	},
	"a lookahead": {
		code: withSchema(`{code: {type: "string", pattern: "^(?!-)[A-Z]{3}-\\d+$"}}`, "{}",
			`/^(?!-)[A-Z]{3}-\d+$/.test(args.code)`),
		verdict: reports.Pass,
	},
	"streamable HTTP": {code: `opening.capabilities.prompts = {};` + streamable, verdict: reports.Pass},
	"SSE":             {code: legacySSE, verdict: reports.Pass},
}

func TestServersAsTheyReallyBehave(t *testing.T) {
	for name, c := range quirks {
		t.Run(name, func(t *testing.T) {
			u := nodeUser(t)
			// Only a bulky reply needs long. The other servers may hang, and are not waited for.
			callLimit := "5s"
			if strings.Contains(c.code, ".repeat(") {
				callLimit = "1m"
			}
			write(t, u.home+"/policy.yaml", "limits: {start: 15s, call: "+callLimit+"}\n")
			report := u.submit(folder(t, fmt.Sprintf(bareServer, c.code+";")), "--dry-run")
			if report.Verdict != c.verdict || !strings.Contains(text(report), c.says) {
				t.Errorf("want %s, and %q:\n%s", c.verdict, c.says, text(report))
			}
		})
	}
}
