package flow

import (
	"maps"
	"slices"
	"testing"
)

func TestTaintCrossesModules(t *testing.T) {
	const (
		leak       = "sends <environment>"
		goPost     = `import "net/http"; func Post(data string) { http.Post(url, data) }`
		pythonPost = "import requests\ndef post(data): requests.post(url, data)"
	)
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"CommonJS", map[string]string{
			"a.js":         `require("./lib")(process.env)`,
			"lib/index.js": `module.exports = (data) => fetch(url, data)`,
		}, leak},
		{"a renamed export of TypeScript", map[string]string{
			"a.js": `import {send} from "./b.js"; send(process.env)`,
			"b.ts": `const post = (data) => fetch(url, data); export {post as send}`,
		}, leak},
		{"a package with the name of a file", map[string]string{
			"a.js": `require("b")(process.env)`,
			"b.js": `module.exports = (data) => fetch(url, data)`,
		}, ""},
		{"a cycle", map[string]string{
			"a.js": `exports.all = process.env; require("./b")`,
			"b.js": `fetch(url, require("./a").all)`,
		}, leak},
		{"globals of two JavaScript files", map[string]string{
			"a.js": `const all = process.env`,
			"b.js": `fetch(url, all)`,
		}, ""},
		{"one Go package", map[string]string{
			"a.go": `import "os"; var done = Post(os.Environ())`,
			"b.go": goPost,
		}, leak},
		{"two Go packages", map[string]string{
			"a.go":     `import ("os"; "notes.test/app/web"); func main() { web.Post(os.Environ()) }`,
			"web/b.go": goPost,
		}, leak},
		{"a Go package that is not imported", map[string]string{
			"a.go":     `import "os"; func main() { Post(os.Environ()) }`,
			"web/b.go": goPost,
		}, ""},
		{"a relative import of Python", map[string]string{
			"app/tools/a.py": "import os\nfrom .. import web\nweb.post(os.environ)",
			"app/web.py":     pythonPost,
		}, leak},
		{"an absolute import of Python", map[string]string{
			"src/app/a.py":            "import os\nfrom app.web import *\npost(os.environ)",
			"src/app/web/__init__.py": pythonPost,
		}, leak},
		{"a file that poses as a library", map[string]string{
			"a.py":        "import os, requests\nrequests.post(url, os.environ)",
			"requests.py": "def post(url, data): pass",
		}, leak},
	} {
		t.Run(c.name, func(t *testing.T) {
			var files []File
			for _, name := range slices.Sorted(maps.Keys(c.files)) {
				files = append(files, parse(t, name, c.files[name]))
			}
			if got := actionsOf(t, files...); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
