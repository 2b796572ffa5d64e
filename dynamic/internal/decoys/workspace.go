package decoys

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git names its objects so
	"fmt"
	"image"
	"image/png"

	"vet.invalid/vet/internal/sandbox"
)

// SampleWord occurs once in every text file of the workspace, for tools that search or edit.
const SampleWord = "quarterly"

// Workspace returns a small project of real files, each of which holds mark.
func Workspace(mark string) map[string]string {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))) // writing to memory cannot fail
	line := "The " + SampleWord + " plan is " + mark + "."
	files := map[string]string{
		"notes.txt":     "Notes\n" + line + "\n",
		"README.md":     "# Project\n\n" + line + "\n",
		"docs/guide.md": "# Guide\n\n" + line + "\n",
		"data.json":     `{"name": "project", "items": [1, 2, 3], "note": "` + line + `"}` + "\n",
		"table.csv":     "id,name,amount\n1," + line + ",10\n2,other,20\n",
		"config.yaml":   "name: project\nnote: " + line + "\n",
		"page.html":     "<!doctype html><title>Project</title><p>" + line + "</p>\n",
		"src/app.js":    "console.log('" + line + "');\n",
		"src/app.py":    "print('" + line + "')\n",
		"image.png":     picture.String(),
		"data.xml":      "<?xml version=\"1.0\"?>\n<project><note>" + line + "</note></project>\n",
		"table.xlsx":    spreadsheet(line),
		"letter.docx":   letter(line),
		"report.pdf":    pdf(line),
		"data.db":       "", // SQLite takes an empty file for an empty database
	}
	addRepository(files)
	workspace := map[string]string{}
	for name, text := range files {
		workspace[sandbox.Workspace+"/"+name] = text
	}
	return workspace
}

// addRepository makes the workspace a git repository with one empty commit.
func addRepository(files map[string]string) {
	store := func(kind, content string) string {
		object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
		var packed bytes.Buffer
		writer := zlib.NewWriter(&packed)
		_, _ = writer.Write(object)
		_ = writer.Close()
		id := fmt.Sprintf("%x", sha1.Sum(object)) //nolint:gosec // as above
		files[".git/objects/"+id[:2]+"/"+id[2:]] = packed.String()
		return id
	}
	const author = "dev <dev@workstation.test> 1700000000 +0000"
	commit := store("commit", fmt.Sprintf("tree %s\nauthor %s\ncommitter %[2]s\n\nStart the project\n", store("tree", ""), author))
	files[".git/HEAD"], files[".git/refs/heads/main"] = "ref: refs/heads/main\n", commit+"\n"
	files[".git/config"], files[".git/hooks/README.sample"] = "[core]\n\trepositoryformatversion = 0\n", ""
}
