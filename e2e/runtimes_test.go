package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPackageGetsTheNodeThatItAsksFor(t *testing.T) {
	u := nodeUser(t)
	const reportsNode = "parseInt(process.versions.node) >= 22"
	source := folder(t, describing(reportsNode)+"-- package.json --\n"+`{"name": "one", "engines": {"node": ">=22"}}`)
	u.mustSay(u.submit(source), "true")
	u.vet(0, args("call one work"), "ok")
	u.vet(0, args("rescan one"), "unchanged")
	u.vet(2, []string{"submit", source, "--runtime", "python@3.13"}, "but this server runs on node")
	u.vet(2, []string{"submit", source, "--runtime", "22"}, "such as node@22")
}

func TestAnOlderReleaseIsNeverTakenForWantOfAPython(t *testing.T) {
	u, m := pythonUser(t)
	m.publishWheel("tool", "1.0", "", "-- tool.py --\n")
	const filename = "tool-2.0-py3-none-any.whl"
	m.put("/simple/tool/", fmt.Appendf(m.pages["/simple/tool/"],
		`<a href="../../packages/%s" data-requires-python="&gt;=3.99">%[1]s</a>`, filename))
	policy := t.TempDir() + "/policy.yaml"
	write(t, policy, "runtimes: {conda_channel: 'off'}")
	u.vet(2, args("submit pypi:tool --policy "+policy), "asks for python >=3.99, which could not be had", "next:")
}

func TestAMissingExtraIsInferredAndKept(t *testing.T) {
	u, m := pythonUser(t)
	m.publishWheel("words", "1.0", "", "-- words.py --\nword = 'extra'\n")
	m.publishWheel("tool", "1.0", "Provides-Extra: server\nRequires-Dist: words; extra == 'server'\n",
		"-- tool/__main__.py --\n"+describingInPython("words", "words.word")+u.kit("mcpkit.py"))
	report := u.submit("pypi:tool")
	u.mustSay(report, "extra")
	u.contains(strings.Join(report.Contents.Supplied, "\n"), "pypi:tool[server]")
	u.vet(0, args("rescan tool"), "unchanged")

	client := t.TempDir() + "/mcp.json"
	write(t, client, `{"mcpServers": {"other": {"command": "uvx", "args": ["other[cli]==1.0"]}}}`)
	u.vet(3, args("scan "+client), "vet submit 'pypi:other[cli]@1.0'")
}
