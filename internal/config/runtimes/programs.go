package runtimes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
)

// Browser is the name under which an image holds a web browser.
const Browser = "chromium"

// BrowserNames are the names by which a server may start the Browser.
var BrowserNames = []string{Browser, "chromium-browser", "chrome", "google-chrome", "google-chrome-stable"}

// wellKnown are the only programs, besides the Browser, that a server gets merely by missing them.
var wellKnown = map[string]struct {
	condaPackage string
	hasData      bool // it needs more than its executable and its libraries, so a copy of the machine's would not work
}{
	"dot":       {condaPackage: "graphviz", hasData: true},
	"ffmpeg":    {condaPackage: "ffmpeg"},
	"ffprobe":   {condaPackage: "ffmpeg"},
	"gh":        {condaPackage: "gh"},
	"git":       {condaPackage: "git"},
	"helm":      {condaPackage: "kubernetes-helm"},
	"jq":        {condaPackage: "jq"},
	"kubectl":   {condaPackage: "kubernetes-client"},
	"pandoc":    {condaPackage: "pandoc", hasData: true},
	"pdftoppm":  {condaPackage: "poppler", hasData: true},
	"pdftotext": {condaPackage: "poppler", hasData: true},
	"rg":        {condaPackage: "ripgrep"},
	"sqlite3":   {condaPackage: "sqlite"},
	"terraform": {condaPackage: "terraform"},
	"tesseract": {condaPackage: "tesseract", hasData: true},
	"tofu":      {condaPackage: "opentofu"},
}

// Program is a system program that a server is to have.
type Program struct {
	Name      string
	Version   string // the start of one, if only that will do
	FromConda bool   // the machine's own will not do
}

// programText matches ffmpeg, conda:kubectl and conda:kubectl@1.33.
var programText = regexp.MustCompile(`^(?:([A-Za-z0-9][\w.+-]*)|conda:([a-z0-9][a-z0-9_.-]*)(?:@(\d[\d.]*))?)$`)

// ParseProgram reads an entry of a manifest's programs.
func ParseProgram(text string) (Program, error) {
	match := programText.FindStringSubmatch(text)
	if match == nil {
		const message = "%q must be a bare program name, such as ffmpeg, or one such as conda:kubectl@1.33"
		return Program{}, fmt.Errorf(message, safetext.Clip(text, 80))
	}
	if slices.Contains(BrowserNames, match[1]) {
		return Program{Name: Browser}, nil
	}
	return Program{Name: cmp.Or(match[1], match[2]), Version: match[3], FromConda: match[2] != ""}, nil
}

// WellKnown returns the program to supply to a server that missed one of some name, if there is any.
func WellKnown(name string) (program Program, isKnown bool) {
	if slices.Contains(BrowserNames, name) {
		return Program{Name: Browser}, true
	}
	known, isKnown := wellKnown[name]
	return Program{Name: name, FromConda: known.hasData}, isKnown
}

// IsBrowser reports whether the program is the Browser.
func (p Program) IsBrowser() bool { return !p.FromConda && p.Name == Browser }

// CondaPackage returns the package of conda-forge that has the program. It is empty for a program that is not well
// known, unless conda-forge was asked for: a package that merely has the same name could be anything.
func (p Program) CondaPackage() string {
	if known, isKnown := wellKnown[p.Name]; isKnown {
		return known.condaPackage
	}
	if p.FromConda {
		return p.Name
	}
	return ""
}
