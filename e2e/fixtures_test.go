package e2e

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"vet.invalid/vet/reports"
)

// describing returns a Node server whose tool's description is a JavaScript expression.
func describing(expression string) string {
	return "-- server.js --\nrequire('./mcp').serve({name: 'one', tools: " +
		"{work: {description: 'Says ' + (" + expression + "), run: () => 'ok'}}})\n"
}

// describingInPython returns the source of a Python server whose tool's description is an expression.
func describingInPython(imports, expression string) string {
	return "import " + imports + "\n" +
		"from mcpkit import *\n" +
		"@tool('Says %s' % (" + expression + ",))\n" +
		"def work(): return 'ok'\n" +
		"def main(): serve('one')\n" +
		"if __name__ == '__main__': main()\n"
}

// goServer returns a Go server whose tool's description is an expression.
func goServer(imports, says string) string {
	return "-- main.go --\npackage main\n" + imports + "\n" +
		`func main() { serve("one", tool{"work", "Says " + ` + says +
		`, nil, func(map[string]string) (string, error) { return "", nil }}) }` + "\n"
}

// mustSay requires that a server made by describing passed, and that its expression came out as want.
func (u *user) mustSay(report *reports.Report, want string) {
	u.Helper()
	u.mustPass(report)
	var surface struct {
		Tools []struct{ Description string }
	}
	if err := json.Unmarshal(report.Surface, &surface); err != nil || surface.Tools[0].Description != "Says "+want {
		u.Errorf("the surface is %s, want it to say %s", report.Surface, want)
	}
}

// kit returns a file of testdata/kit as a part of a txtar archive.
func (u *user) kit(name string) string {
	return "-- " + name + " --\n" + read(u.T, "../testdata/kit/"+name)
}

// oneTool returns a Node server with one tool, "work", whose function has the given body.
func oneTool(body string) string {
	return fmt.Sprintf("-- server.js --\nrequire('./mcp').serve({name: 'one', tools: "+
		"{work: {description: 'Work.', input: {text: 'string'}, run: (args) => %s}}})\n", body)
}

// remoteTool returns a tool that takes any arguments, for a server made with the SDK.
func remoteTool(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, InputSchema: map[string]any{"type": "object"}}
}
