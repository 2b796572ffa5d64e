package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"vet.invalid/vet/reports"
)

// costlySchemas is a server whose schemas are small, and ask for work without end.
const costlySchemas = `-- server.js --
const $defs = {d40: {type: "string"}};
for (let i = 0; i < 40; i++) $defs["d" + i] = {allOf: [1, 2].map(() => ({$ref: "#/properties/a/$defs/d" + (i + 1)}))};
const self = {$ref: "#/properties/filter"};
const joined = (op) => ({type: "object", required: ["op"],
	properties: {op: {const: op}, of: {type: "array", items: self}}});
const leaf = {type: "object", required: ["field"], properties: {field: {type: "string"}}};
const run = () => "done";
require("./mcp").serve({name: "costly", tools: {
  doubling: {description: "Work.", input: {a: {$defs, $ref: "#/properties/a/$defs/d0"}}, run},
  long: {description: "Work.", input: {a: {type: "array", minItems: 1e9, items: {type: "string", minLength: 1e9}}},
	run},
  search: {description: "Search.", input: {filter: {anyOf: [leaf, joined("and"), joined("or")]}}, run},
}});
`

func TestASmallSchemaOrMessageExhaustsNothing(t *testing.T) {
	u := nodeUser(t)
	report := u.submit(folder(t, costlySchemas))
	gaps := strings.Join(report.Coverage.Gaps, "\n")
	u.contains(gaps, `the schema of "doubling" asks for too much`, `the schema of "long" asks for too much`)
	u.lacks(gaps, "search")
	if report.Verdict != reports.Review {
		t.Fatal(text(report))
	}
	u.vet(0, args("approve tool --reason fine"))

	client := connect(t, u.command("run", "tool"))
	search := func(depth int, leaf string) string {
		filter := strings.Repeat(`{"op":"or","of":[`, depth) + leaf + strings.Repeat("]}", depth)
		return client.call("search", `{"filter":`+filter+`}`)
	}
	u.contains(search(60, `{"field":"a"}`), "done")
	refusal := search(18, `{"field":7}`)
	if u.contains(refusal, "got number, want string"); len(refusal) > 2000 {
		t.Errorf("the refusal has %d bytes", len(refusal))
	}
	for count, want := range map[int]string{10_000_000: "more than 1,000,000 values", 400_000: "too complex"} {
		u.contains(search(1, strings.Repeat("{},", count)+"{}"), want)
	}
	u.contains(search(1, strings.Repeat(`{"field":"a"},`, 100_000)+`{"field":"a"}`), "done")
}

func TestAReplyThatCannotBeReadIsAnswered(t *testing.T) {
	c := newTurncoat(t)
	client := c.start()
	for value, want := range map[string]string{
		`"[".repeat(20000) + "]".repeat(20000)`: "nests more than 200 deep",
		`"[" + "{},".repeat(9e6) + "{}]"`:       "more than 1,000,000 values",
	} {
		const reply = `process.stdout.write('{"jsonrpc":"2.0","result":{"content":' + %s + '},"id":%d}\n');
			await new Promise(() => {})`
		c.contains(c.eval(client, fmt.Sprintf(reply, value, client.requests+1)), want)
	}
}

func TestVetRunEndsOnASignalThoughItsClientHasStoppedReading(t *testing.T) {
	c := newTurncoat(t)
	client := c.start()
	const call = `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"echo","arguments":{"text":%q}}}`
	client.send(fmt.Sprintf(call, strings.Repeat("word ", 200_000)))
	_, err := client.out.Peek(1) // so the reply is being written, and is more than a pipe holds
	must(t, err)
	must(t, client.cmd.Process.Signal(syscall.SIGTERM))
	if status := client.await(); status < 0 {
		t.Errorf("it had to be killed:\n%s", client.said())
	}
}
