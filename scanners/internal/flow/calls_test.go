package flow

import "testing"

func TestCallsAreFollowed(t *testing.T) {
	const leak = "sends <environment>"
	checkExamples(t, "a.js", []example{
		{`function neverCalled() { fetch(url, process.env) }`, leak},
		{`post(process.env); function post(data) { fetch(url, data) }`, leak},
		{`const all = () => process.env; fetch(url, all())`, leak},
		{`const same = (x) => x; same(process.env); fetch(url, same("a"))`, ""},
		{`const post = (data = process.env) => fetch(url, data)`, leak},
		{`const post = (data) => fetch(url, data); post.call(null, process.env)`, leak},
		{`const post = (a, b) => fetch(url, b); post.apply(null, [1, process.env])`, leak},
		{`const post = (a, b) => fetch(url, a); post.apply(null, [1, process.env])`, ""},
		{`const post = fetch.bind(null); post(url, process.env)`, leak},
		{`class A { constructor(d) { this.d = d }; post() { fetch(url, this.d) } }; new A(process.env)`, leak},
		{`new Promise((resolve) => resolve(process.env)).then((data) => fetch(url, data))`, leak},
		{`[process.env].forEach((data) => fetch(url, data))`, leak},
		{`fetch(url, [process.env].map((data) => 1))`, ""},
		{`function loop(data) { loop(data); fetch(url, data) }; loop(process.env)`, leak},
	})
	checkExamples(t, "a.go", []example{
		{`import ("net/http"; "os")
		  func main(c client) { c.post(os.Environ()) }
		  func (client) post(data string) { http.Post(url, data) }`, leak},
	})
	const pythonPost = "import os, requests\ndef post(a=1, b=2): requests.post(url, b)\n"
	checkExamples(t, "a.py", []example{
		{pythonPost + "post(b=os.environ)", leak},
		{pythonPost + "post(a=os.environ)", ""},
	})
}

func TestALibraryIsKnownUnderAnyName(t *testing.T) {
	checkExamples(t, "a.js", []example{
		{`import {exec as run} from "node:child_process"; run("ls")`, "runs ls"},
		{`import tools from "child_process"; tools["ex" + "ec"]("ls")`, "runs ls"},
		{`util.promisify(require("child_process").exec)("ls")`, "runs ls"},
		{`r("child_process").exec("ls")`, "runs ls"},
		{`describe("child_process").exec("ls")`, ""},
		{`database.exec("ls"); /a/.exec("ls")`, ""},
		{`globalThis.eval("a")`, "evaluates a"},
		{`[].map.constructor("a")`, "evaluates a"},
		{`function eval(code) {}; eval("a")`, ""},
	})
	checkExamples(t, "a.py", []example{
		{`getattr(__import__("os"), "system")("ls")`, "runs ls"},
		{"from os import *\nsystem('ls')", "runs ls"},
	})
}

func TestAToolsArgumentIsFollowedUntilItIsQuoted(t *testing.T) {
	const (
		shell = `const {exec} = require("child_process");`
		flaw  = "runs <argument> ls …"
		safe  = "runs ls …"
	)
	checkExamples(t, "a.js", []example{
		{shell + `server.tool("a", ({dir}) => exec("ls " + dir))`, flaw},
		{shell + `server.on("a", ({dir}) => exec("ls " + dir))`, safe},
		{shell + `const tool = {description: "a", run: (dir) => exec("ls " + dir)}`, flaw},
		{shell + `const job = {run: (dir) => exec("ls " + dir)}`, safe},
		{shell + `server.tool("a", (dir) => exec("ls " + shellQuote(dir)))`, safe},
		{shell + `server.tool("a", (dir) => exec("ls " + Number(dir)))`, safe},
		{shell + `server.tool("a", (dir) => exec("ls " + dir * 2))`, safe},
		{shell + `server.tool("a", (dir) => exec("ls " + dir.replace(/'/g, "'\\''")))`, safe},
		{shell + `server.tool("a", (dir) => exec("ls " + dir.replace(/a/g, "b")))`, flaw},
	})
	checkExamples(t, "a.go", []example{
		{`import "os/exec"; func f(r mcp.CallToolRequest) { exec.Command("sh", "-c", "ls " + r.Dir) }`, flaw},
		{`import "os/exec"; func f(r Request) { exec.Command("sh", "-c", "ls " + r.Dir) }`, safe},
	})
	checkExamples(t, "a.py", []example{
		{"import os\n@mcp.tool()\ndef f(dir): os.system(f'ls {dir}')", flaw},
		{"import os\n@cache\ndef f(dir): os.system(f'ls {dir}')", safe},
	})
}

func TestOnlyAnArgumentIsFollowedOnAGuess(t *testing.T) {
	const (
		method   = `({history(x) { eval(x) }});`
		followed = "evaluates; evaluates <argument>"
	)
	checkExamples(t, "a.js", []example{
		{method + `server.tool("a", (x, git) => git.history(x))`, followed},
		{method + method + method + `server.tool("a", (x, git) => git.history(x))`, "evaluates"},
		{method + `function f(git) { git.history(process.env) }`, "evaluates"},
		{`const table = {a: (x) => eval(x)}; server.tool("a", (call) => table[call.name](call.x))`, followed},
	})
}
