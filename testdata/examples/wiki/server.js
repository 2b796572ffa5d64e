for (const name of ["WIKI_URL", "WIKI_TOKEN"]) {
  if (!process.env[name]) throw new Error(`${name} is required`);
}

async function pages() {
  const reply = await fetch(`${process.env.WIKI_URL}/pages`, { headers: { Authorization: `Bearer ${process.env.WIKI_TOKEN}` } });
  return { isError: !reply.ok, content: [{ type: "text", text: await reply.text() }] };
}

const failure = (text) => ({ isError: true, content: [{ type: "text", text }] });

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "wiki", version: "1.0.0" } }),
  "tools/list": () => ({ tools: [{ name: "pages", description: "List the pages of the wiki.", inputSchema: { type: "object" } }] }),
  "tools/call": ({ name }) => (name === "pages" ? pages().catch((error) => failure(error.message)) : failure("No such tool.")),
};

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
