// A minimal MCP server over stdio, so that test servers need no download.
const readline = require("readline");

exports.serve = function serve(server) {
  const waiting = new Map();
  const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const session = {
    client: "",
    notify: (method, params) => send({ method, params }),
    ask: (method, params) =>
      new Promise((resolve) => {
        const id = "s" + waiting.size;
        waiting.set(id, resolve);
        send({ id, method, params });
      }),
  };
  const text = (value) => ({ type: "text", text: String(value) });
  const listed = (table, describe) => Object.entries(table || {}).filter(([, item]) => !item.unlisted).map(describe);
  const schemaOf = (fields) => Object.fromEntries(Object.entries(fields || {}).map(([name, s]) => [name, typeof s === "string" ? { type: s } : s]));
  const methods = {
    initialize(params) {
      session.client = params.clientInfo.name;
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: server.name, version: "1.0.0" }, instructions: server.instructions };
    },
    "tools/list": () => ({
      tools: listed(server.tools, ([name, tool]) => ({
        name,
        description: tool.description,
        annotations: tool.annotations,
        inputSchema: { type: "object", properties: { ...schemaOf(tool.input), ...schemaOf(tool.optional) }, required: Object.keys(tool.input || {}) },
      })),
    }),
    async "tools/call"({ name, arguments: args }) {
      try {
        if (!Object.hasOwn(server.tools, name)) throw new Error("unknown tool " + name);
        return { content: [text(await server.tools[name].run(args || {}, session))] };
      } catch (error) {
        return { isError: true, content: [text(error.message)] };
      }
    },
    "prompts/list": () => ({ prompts: listed(server.prompts, ([name]) => ({ name })) }),
    "prompts/get": async ({ name }) => ({ messages: [{ role: "user", content: text(await server.prompts[name]()) }] }),
    "resources/list": () => ({ resources: listed(server.resources, ([uri]) => ({ uri, name: uri })) }),
    "resources/read": async ({ uri }) => ({ contents: [{ uri, text: await server.resources[uri]() }] }),
  };
  readline.createInterface({ input: process.stdin }).on("line", async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) waiting.get(id)(result);
    else if (id !== undefined) send(methods[method] ? { id, result: await methods[method](params) } : { id, error: { code: -32601, message: "Method not found" } });
  });
};
