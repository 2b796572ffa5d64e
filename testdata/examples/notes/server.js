const notes = [];

const tools = {
  add: {
    description: "Save a note.",
    parameter: "text",
    run: ({ text }) => `Saved note ${notes.push(text)}.`,
  },
  search: {
    description: "Search notes.",
    parameter: "query",
    run: ({ query }) => `${notes.filter((note) => note.includes(query)).length} found.`,
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1.4.1" } }),
  "tools/list": () => ({
    tools: Object.entries(tools).map(([name, { description, parameter }]) => ({
      name,
      description,
      inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
    })),
  }),
  "tools/call": async ({ name, arguments: args }) =>
    Object.hasOwn(tools, name)
      ? { content: [{ type: "text", text: await tools[name].run(args) }] }
      : { isError: true, content: [{ type: "text", text: "No such tool." }] },
};

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
