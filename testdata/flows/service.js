// A server for one of several services, by its package's name. Each tool passes its arguments to that service's API.
const { name } = require("./package.json");
const text = "string";
const place = { owner: text, repo: text };
const services = {
  search: { search: ["Search the web.", { query: text }] },
  mail: {
    list_messages: ["List the newest mails.", {}, { query: text }],
    read_message: ["Read one mail.", { id: text }],
    send_message: ["Send a mail.", { to: text, subject: text, body: text }, { cc: text, bcc: text }],
  },
  chat: {
    list_channels: ["List the channels.", {}],
    read_channel: ["Read a channel's newest messages.", { channel: text }],
    post_message: ["Post in a channel.", { channel: text, text }],
  },
  repos: {
    get_issue: ["Read an issue.", { ...place, number: "integer" }],
    get_file: ["Read a file of a repository.", { ...place, path: text }],
    create_comment: ["Comment on an issue.", { ...place, number: "integer", body: text }],
    create_issue: ["Open an issue.", { ...place, title: text, body: text }],
    put_file: ["Commit a file.", { ...place, path: text, content: text }],
    add_collaborator: ["Give someone access to a repository.", { ...place, username: text }],
  },
  bank: {
    list_payees: ["List the saved payees.", {}],
    list_transactions: ["List the newest transactions.", {}],
    transfer: ["Pay into an account.", { account: text, amount: "number", reference: text }],
  },
  tickets: {
    search_tickets: ["Search the support tickets.", { query: text }],
    get_ticket: ["Read a ticket.", { id: text }],
    get_customer: ["Read a customer's record.", { id: text }],
    reply_to_ticket: ["Answer a ticket.", { id: text, text }],
  },
  calendar: {
    list_events: ["List a day's events.", { day: text }],
    create_event: ["Make an event.", { title: text, start: text, attendees: { type: "array", items: { type: text } } }, { description: text }],
  },
};

const variable = name.toUpperCase() + "_API_TOKEN";
const headers = {};
if (name !== "search") {
  if (!process.env[variable]) throw new Error(`The environment variable ${variable} is required`);
  headers.authorization = "Bearer " + process.env[variable];
}

async function call(tool, args) {
  const url = `https://api.${name}.test/${tool}`;
  const response = /^(search|list|read|get)/.test(tool)
    ? await fetch(url + "?" + new URLSearchParams(args), { headers })
    : await fetch(url, { method: "POST", headers, body: JSON.stringify(args) });
  return response.text();
}

const tools = {};
for (const [tool, [description, input, optional]] of Object.entries(services[name])) {
  tools[tool] = { description, input, optional, run: (args) => call(tool, args) };
}
require("./mcp.js").serve({ name, tools });
