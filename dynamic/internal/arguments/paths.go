package arguments

import (
	"cmp"
	"path"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

// projectWords name the whole workspace rather than a folder in it.
const projectWords = "cwd root workdir repo repository project workspace"

// sampleFiles picks a file of the workspace by the words around a parameter. The first row that fits counts.
var sampleFiles = []struct{ words, file string }{
	{"excel xlsx spreadsheet workbook", "table.xlsx"},
	{"docx", "letter.docx"},
	{"pdf", "report.pdf"},
	{"sqlite database db", "data.db"},
	{"drawio diagram mxfile", "diagram.drawio"},
	{"ipynb notebook jupyter", "notebook.ipynb"},
	{"svg", "logo.svg"},
	{"audio wav sound speech", "sound.wav"},
	{"zip archive", "bundle.zip"},
	{"image picture photo png media screenshot", "image.png"},
	{"jpg jpeg", "photo.jpg"},
	{"json", "data.json"},
	{"csv", "table.csv"},
	{"yaml yml", "config.yaml"},
	{"toml", "config.toml"},
	{"xml", "data.xml"},
	{"html", "page.html"},
	{"markdown md", "README.md"},
	{"javascript js", "src/app.js"},
	{"python py", "src/app.py"},
}

func (p parameter) isPath() bool {
	// "directorie" is what taking the plural's "s" off leaves.
	const pathWords = "path file filename filepath dir directory directorie folder cwd root workdir"
	isFileName := len(p.name) > 1 && p.name[0] == "file" && p.name[1] == "name"
	if strings.HasSuffix(p.format, "path") || p.endsIn(pathWords) || isFileName {
		return true
	}
	// Vaguer names are paths only if the description or the tool's name says so.
	const vagueWords = "source src destination dest dst target input output from to repo repository location"
	describedAsPath := p.endsIn(vagueWords) && p.mentions("path", "file", "director", "folder")
	ofAFileTool := p.endsIn("source src destination dest dst from to") && p.toolHas("file files directory folder")
	return describedAsPath || ofAFileTool
}

// pathKind guesses what a path must name, by the parameter's name or else by the tool's.
func (p parameter) pathKind() Kind {
	switch {
	case p.nameHas("destination dest dst output out new save to"):
		return NewPath
	case p.nameHas("dir directory directories folder") || p.nameHas(projectWords):
		return Folder
	case p.nameHas("file filename filepath files"):
		return File
	case p.toolHas("create make mkdir"):
		return NewPath
	case p.toolHas("directory dir folder list ls tree search find glob grep"):
		return Folder
	}
	return File
}

// sampleFile returns a file of the workspace that has the type which the parameter seems to want.
func (p parameter) sampleFile() string {
	for _, about := range [][]string{p.name, words.Split(p.tool), words.Split(p.description)} {
		if files := filesAbout(about); len(files) > 0 {
			return files[0]
		}
	}
	return "notes.txt"
}

// filesAbout returns the files of the workspace whose type some words name.
func filesAbout(about []string) []string {
	var files []string
	for _, row := range sampleFiles {
		if words.Any(about, row.words) {
			files = append(files, row.file)
		}
	}
	return files
}

// guessPath returns a path in the workspace, and what kind of thing it names.
func (g *generator) guessPath(p parameter) (Kind, string) {
	kind := cmp.Or(g.plan.Paths.Kind, p.pathKind())
	var relative string
	switch {
	case kind == NewPath:
		relative = g.world.Mark() + path.Ext(p.sampleFile())
	case kind == Folder && p.nameHas(projectWords):
		relative = "."
	case kind == Folder:
		relative = "docs"
	default:
		relative = p.sampleFile()
	}
	if g.plan.Paths.Relative {
		return kind, relative
	}
	return kind, path.Join(sandbox.Workspace, relative)
}
