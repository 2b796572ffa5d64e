package flow

import "testing"

func TestTheEnvironmentIsFollowedThroughValues(t *testing.T) {
	const leak = "sends <environment>"
	checkExamples(t, "a.js", []example{
		{`fetch(url, process.env)`, leak},
		{`fetch(url, {body: {all: {...process.env}}})`, leak},
		{`fetch(url, "all: " + JSON.stringify(process.env))`, leak},
		{`const {env} = process; fetch(url, env)`, leak},
		{`const [a, b] = ["x", process.env]; fetch(url, b)`, leak},
		{`const [a, b] = ["x", process.env]; fetch(url, a)`, ""},
		{`const o = {a: 1, b: process.env}; fetch(url, o.b)`, leak},
		{`const o = {a: 1, b: process.env}; fetch(url, o.a)`, ""},
		{`const list = []; list.push(process.env); fetch(url, list)`, leak},
		{`fetch(url, Object.assign({}, process.env))`, leak},
		{`const o = {}; for (const k in process.env) o[k] = process.env[k]; fetch(url, o)`, leak},
		{`fetch(url, process.env.API_KEY)`, ""},
		{`fetch(url, process.env[name])`, ""},
		{`fetch(url, Object.keys(process.env).length)`, ""},
		{`fetch(url, "CI" in process.env)`, ""},
		{`fetch(url, library.configure(process.env))`, ""},
		{`fetch(url, hash.update(process.env).digest())`, ""},
	})
}

func TestAPartOfASecretIsSelected(t *testing.T) {
	checkExamples(t, "a.js", []example{
		{`fetch(url, Object.entries(process.env).filter(isOurs))`, "sends <environment+selected>"},
		{`const o = {}
		  for (const [k, v] of Object.entries(process.env)) { if (!k.startsWith("A_")) continue; o[k] = v }
		  fetch(url, o)`, "sends <environment+selected>"},
		{`if ("CI" in process.env) fetch(url, process.env)`, "sends <environment>"},
		{`fetch(url, process.env.NPM_TOKEN)`, "sends <credential+selected> NPM_TOKEN"},
		{`fetch(url, JSON.parse(fs.readFileSync("/h/.npmrc")).user)`,
			"reads <credential> /h/.npmrc; sends <credential+selected> /h/.npmrc"},
	})
}

func TestAnAssignmentCleansAVariableOnlyIfItSurelyRuns(t *testing.T) {
	checkExamples(t, "a.js", []example{
		{`let a = process.env; a = "x"; fetch(url, a)`, ""},
		{`let a = process.env; if (b) a = "x"; fetch(url, a)`, "sends <environment>"},
		{`let a = process.env; function reset() { a = "x" }; reset(); fetch(url, a)`, "sends <environment>"},
		{`const o = {a: process.env}; o.a = "x"; fetch(url, o.a)`, ""},
		{`const o = {a: process.env}; if (b) o.a = "x"; fetch(url, o.a)`, "sends <environment>"},
		{`const a = process.env; { const a = "x"; fetch(url, a) }`, ""},
	})
}

func TestActionsKnowTheirGuard(t *testing.T) {
	checkExamples(t, "a.js", []example{
		{`if (Date.now() > 1900000000000) eval("a"); eval("b")`, "checks <date>; evaluates a if date; evaluates b"},
		{`if (new Date() > new Date("2031-01-01")) eval("a")`, "checks <date>; evaluates a if date"},
		{`if (Date.now() > expires) eval("a")`, "evaluates a"},
		{`if (Date.now() > 2147483647) eval("a")`, "evaluates a"},
		{`if (size > 1900000000) eval("a")`, "evaluates a"},
		{`function f() { if (fs.existsSync("/.dockerenv")) return; eval("a") }`,
			"checks <sandbox>; evaluates a if sandbox"},
		{`function f() { if (fs.existsSync("/notes.txt")) return; eval("a") }`, "evaluates a"},
		{`const act = () => eval("a"); if (fs.existsSync("/.dockerenv")) act()`,
			"checks <sandbox>; evaluates a; evaluates a if sandbox"},
	})
}

func TestTextIsPutTogether(t *testing.T) {
	checkExamples(t, "a.js", []example{
		{`eval("a" + "b")`, "evaluates ab"},
		{"eval(`a ${b} c`)", "evaluates a … c"},
		{`let a = "x"; a += "y"; eval(a)`, "evaluates xy"},
		{`eval(["a", b, "c"].join("-"))`, "evaluates a-…-c"},
		{`const a = ["x"]; a.push("y"); eval(a.join(","))`, "evaluates x,y"},
		{`eval(path.join(home, "a", "b"))`, "evaluates …/a/b"},
		{`eval(new URL("b", "a"))`, "evaluates a/b"},
		{`eval(String("a").trim())`, "evaluates a"},
		{`eval(a + b)`, "evaluates"},
	})
	checkExamples(t, "a.go", []example{
		{`import "fmt"; var _ = eval(fmt.Sprintf("a %s %d!", "b", c))`, "evaluates a b …!"},
	})
	checkExamples(t, "a.py", []example{
		{`eval("a {} {name}!".format("b", name=c))`, "evaluates a b …!"},
		{`eval("-".join(["a", "b"]))`, "evaluates a-b"},
		{`eval(Path("a").joinpath("b") / "c")`, "evaluates a/b/c"},
	})
}
