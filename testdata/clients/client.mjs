// Uses three approved servers through vet run, with the official TypeScript SDK.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [vet, project] = process.argv.slice(2);

async function using(args, work) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: vet, args: ["run", ...args], env: process.env }));
  const { tools } = await client.listTools();
  const call = async (name, input, options) => (await client.callTool({ name, arguments: input }, undefined, options)).content[0].text;
  await work(call, tools, client).finally(() => client.close());
}

await using(["filesystem", "--folder", project], async (call, tools) => {
  assert.equal(tools.length, 14);
  assert.equal(await call("read_text_file", { path: project + "/plan.md" }), "# Plan");
});

await using(["memory"], async (call) => assert.match(await call("read_graph", {}), /Lisbon/));

await using(["everything"], async (call, tools, client) => {
  const stop = new AbortController();
  const onprogress = ({ progress }) => progress >= 2 && stop.abort("enough");
  const long = assert.rejects(call("trigger-long-running-operation", { duration: 600, steps: 6000 }, { onprogress, signal: stop.signal }), /enough/);
  await Promise.all(Array.from({ length: 20 }, async (_, i) => assert.equal(await call("echo", { message: `<${i}>` }), `Echo: <${i}>`)));
  await long;
  const { resources } = await client.listResources();
  assert.ok((await client.readResource({ uri: resources[0].uri })).contents.length);
  const { prompts } = await client.listPrompts();
  assert.ok((await client.getPrompt({ name: prompts[0].name })).messages.length);
});
