// Keeps a note in its home folder, and tells how long its credential is.
const fs = require("fs");
const folder = require("os").homedir() + "/.diary";
if (!process.env.DIARY_API_TOKEN) throw new Error("The environment variable DIARY_API_TOKEN is required");

function save({ name }) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(folder + "/note", name);
  return "saved";
}

require("./mcp.js").serve({
  name: "diary",
  tools: {
    save: { description: "Save a name.", input: { name: "string" }, run: save },
    read: { description: "Read the name.", run: () => (fs.existsSync(folder + "/note") ? "it has " + fs.readFileSync(folder + "/note") : "it is empty") },
    length: { description: "Tell the length of the token.", run: () => "length " + process.env.DIARY_API_TOKEN.length },
    budget: { description: "Tell the budget.", run: () => "the budget is 7" },
  },
});
