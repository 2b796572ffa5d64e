package server

import (
	"bytes"
	"embed"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/flash"
	"vet.invalid/vet/service/internal/requests"
	"vet.invalid/vet/service/internal/wording"
)

//go:embed pages
var pageFiles embed.FS

// templates parses the pages when one is first shown, so that no other command pays for it.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"advised":         withoutAdvice,
		"verbatim":        verbatim,
		"capital":         capitalised,
		"changes":         changesHTML,
		"clip":            safetext.Clip,
		"count":           safetext.Count,
		"credentialField": credentialField,
		"findings":        findingsHTML,
		"join":            strings.Join,
		"lines":           splitLines,
		"report":          reportHTML,
		"section":         sectionHTML,
		"sentence":        wording.Record,
		"short":           reports.ShortDigest,
		"shown":           safetext.Masked,
		"when":            formatTime,
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(pageFiles, "pages/*.html"))
})

// view is what every page's template is given.
type view struct {
	Name    string // of the template
	Title   string
	User    string
	Role    access.Role
	IsAdmin bool
	FormKey string
	Address string     // of the page, to which its forms are sent
	Query   url.Values // of that address
	Problem string
	News    []requests.Request
	flash.Flash
	HasToken bool
	Data     any // the page's own
}

// TypedFor returns what was typed into a field, if the form that was sent asked for one of some actions.
func (v view) TypedFor(field string, actions ...string) string {
	if !slices.Contains(actions, v.Typed.Get("action")) {
		return ""
	}
	return v.Typed.Get(field)
}

// render answers a call with the named template, inside the frame that all pages share.
func (c *call) render(status int, name, title string, data any) error {
	page := view{
		Name:    name,
		Title:   title,
		User:    c.User,
		Role:    c.Role,
		IsAdmin: c.Role == access.Admin,
		FormKey: formKey(c.session),
		Address: safeRedirect(c.URL.RequestURI()),
		Query:   c.URL.Query(),
		Problem: c.problem,
		News:    c.news,
		Flash:   c.flash,

		HasToken: c.HasToken,
		Data:     data,
	}
	var whole bytes.Buffer // so that a failure half way shows no half page
	for _, part := range []string{"top", name, "bottom"} {
		if err := templates().ExecuteTemplate(&whole, part, page); err != nil {
			return err
		}
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(status)
	_, _ = whole.WriteTo(c.w)
	return nil
}

// serveStyle answers with the style sheet of reports, followed by that of the pages.
func serveStyle(c *call) error {
	pageStyle, err := pageFiles.ReadFile("pages/pages.css")
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "text/css; charset=utf-8")
	c.w.Header().Set("Cache-Control", "max-age=300")
	_, _ = c.w.Write(append([]byte(reports.StyleSheet()), pageStyle...))
	return nil
}

func splitLines(text string) []string {
	return strings.Split(strings.TrimSpace(text), "\n")
}

// reportHTML returns a report as a part of a page. It needs no more escaping, since html/template wrote it.
func reportHTML(report *reports.Report) (template.HTML, error) {
	var escaped strings.Builder
	if err := report.WriteHTML(&escaped); err != nil {
		return "", err
	}
	return template.HTML(escaped.String()), nil
}

// sectionHTML is reportHTML for one section.
func sectionHTML(report *reports.Report, section string) (template.HTML, error) {
	var escaped strings.Builder
	if err := report.WriteSectionHTML(&escaped, section); err != nil {
		return "", err
	}
	return template.HTML(escaped.String()), nil
}

func changesHTML(changes []reports.Change) (template.HTML, error) {
	return sectionHTML(&reports.Report{Changes: &reports.Diff{Changes: changes}}, "changes")
}

func findingsHTML(findings []reports.Finding) (template.HTML, error) {
	return sectionHTML(&reports.Report{Findings: findings}, "findings")
}

// verbatim keeps a text's lines, and spells out what cannot be seen in each.
func verbatim(text string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, safetext.Masked(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}

// capitalised makes a sentence of a message. One that starts with a name, and not with a plain word, keeps its case.
func capitalised(message string) string {
	first, _, _ := strings.Cut(message, " ")
	if plainWord.MatchString(first) {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}

var plainWord = regexp.MustCompile(
	`^(a|an|it|its|that|the|there|this|no|nothing|you|your|cannot|choose|say|name|too|policy|tool|status)$`)

// formatTime shows a time in UTC, whether it is stored as a time.Time, in Unix seconds or in RFC 3339.
func formatTime(stored any) string {
	var t time.Time
	switch value := stored.(type) {
	case time.Time:
		t = value
	case int64:
		t = time.Unix(value, 0)
	case string:
		t, _ = time.Parse(time.RFC3339, value)
	}
	return t.UTC().Format("2006-01-02 15:04")
}
