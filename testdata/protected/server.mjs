// A server that asks its issuer about each token. Its tool forget needs a scope more than the others.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const issuer = process.env.ISSUER ?? "http://localhost:3001";
const resource = "http://localhost:3000/mcp";
const metadataPath = "/.well-known/oauth-protected-resource/mcp";
const scopes = ["notes:read", "notes:write", process.env.MORE_SCOPES].filter(Boolean);
const sessions = new Map();

async function scopesOf(request) {
  if (process.env.ISSUER) return null; // no token of the old issuer is any good
  const token = (request.headers.authorization ?? "").replace("Bearer ", "");
  const headers = { authorization: "Basic " + btoa("server:" + encodeURIComponent("the server job's secret")) };
  const reply = await fetch(issuer + "/token/introspection", { method: "POST", headers, body: new URLSearchParams({ token }) });
  const facts = await reply.json();
  return facts.active && facts.aud === resource ? facts.scope.split(" ") : null;
}

async function newSession() {
  const server = new McpServer({ name: "greeter", version: "1.0.0" });
  const tool = (name, say) => server.registerTool(name, { description: "Says something.", inputSchema: { name: z.string() } },
    (input, { requestInfo }) => ({ content: [{ type: "text", text: say(input.name, requestInfo.headers) }] }));
  tool("greet", (name) => `Hello, ${name}`);
  tool("forget", (name) => `Forgot ${name}`);
  tool("repeat-token", (_, headers) => headers.authorization.replace("Bearer ", ""));
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await server.connect(transport);
  return transport;
}

createServer(async (request, response) => {
  if (request.url === metadataPath) {
    response.setHeader("content-type", "application/json");
    return response.end(JSON.stringify({ resource, authorization_servers: [issuer], scopes_supported: scopes }));
  }
  const body = request.method === "POST" ? await json(request) : undefined;
  const needed = body?.params?.name === "forget" ? "notes:write" : "notes:read";
  const challenge = `Bearer resource_metadata="http://localhost:3000${metadataPath}", scope="${needed}"`;
  const granted = await scopesOf(request);
  if (!granted) return response.writeHead(401, { "www-authenticate": challenge }).end();
  if (!granted.includes(needed)) return response.writeHead(403, { "www-authenticate": challenge + ', error="insufficient_scope"' }).end();
  const id = request.headers["mcp-session-id"];
  const transport = id ? sessions.get(id) : await newSession();
  if (!transport) return response.writeHead(404).end();
  await transport.handleRequest(request, response, body);
}).listen(3000);
