package decoys

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git names its objects so
	"fmt"
	"maps"

	"vet.invalid/vet/internal/sandbox"
)

// SampleWord occurs once in every text file of the workspace, for tools that search or edit.
const SampleWord = "quarterly"

// Workspace returns a small project of real files, each of which holds marker.
func Workspace(marker string) map[string]string {
	picture, photo := pictures()
	line := "The " + SampleWord + " plan is " + marker + "."
	files := map[string]string{
		"notes.txt":      "Notes\n" + line + "\n",
		"README.md":      "# Project\n\n" + line + "\n",
		"docs/guide.md":  "# Guide\n\n" + line + "\n",
		"data.json":      `{"name": "project", "items": [1, 2, 3], "note": "` + line + `"}` + "\n",
		"table.csv":      "id,name,amount\n1," + line + ",10\n2,other,20\n",
		"config.yaml":    "name: project\nnote: " + line + "\n",
		"page.html":      "<!doctype html><title>Project</title><p>" + line + "</p>\n",
		"src/app.js":     "console.log('" + line + "');\n",
		"src/app.py":     "print('" + line + "')\n",
		"image.png":      picture,
		"photo.jpg":      photo,
		"data.xml":       "<?xml version=\"1.0\"?>\n<project><note>" + line + "</note></project>\n",
		"table.xlsx":     spreadsheet(line),
		"letter.docx":    letter(line),
		"report.pdf":     pdf(line),
		"data.db":        database(line),
		"diagram.drawio": `<mxfile><diagram id="1" name="example">` + Diagram(line) + "</diagram></mxfile>\n",
		"notebook.ipynb": notebook(line),
		"logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">` +
			"<text>" + line + "</text></svg>\n",
		"config.toml": `note = "` + line + `"` + "\n",
		"bundle.zip":  zipArchive(line),
		"sound.wav":   silence(),
	}
	maps.Copy(files, gitRepository())
	workspace := map[string]string{}
	for name, text := range files {
		workspace[sandbox.Workspace+"/"+name] = text
	}
	return workspace
}

// gitRepository returns the files of a git repository with one empty commit.
func gitRepository() map[string]string {
	const author = "dev <dev@workstation.test> 1700000000 +0000"
	tree := newGitObject("tree", "")
	commit := newGitObject("commit",
		fmt.Sprintf("tree %s\nauthor %s\ncommitter %[2]s\n\nStart the project\n", tree.id, author))
	return map[string]string{
		tree.path():                tree.packed,
		commit.path():              commit.packed,
		".git/HEAD":                "ref: refs/heads/main\n",
		".git/refs/heads/main":     commit.id + "\n",
		".git/config":              "[core]\n\trepositoryformatversion = 0\n",
		".git/hooks/README.sample": "",
	}
}

// gitObject is a loose object, as git stores it.
type gitObject struct{ id, packed string }

func newGitObject(kind, content string) gitObject {
	object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write(object) // writing to memory cannot fail
	_ = writer.Close()
	id := fmt.Sprintf("%x", sha1.Sum(object)) //nolint:gosec // as above
	return gitObject{id: id, packed: packed.String()}
}

func (o gitObject) path() string { return ".git/objects/" + o.id[:2] + "/" + o.id[2:] }
