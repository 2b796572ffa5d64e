package server

import (
	"bytes"
	"embed"
	"encoding/json"
	"html/template"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
)

//go:embed pages
var pageFiles embed.FS

// templates parses the pages when one is first shown, so that no other command pays for it.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"brief":   brief,
		"clip":    safetext.Clip,
		"count":   safetext.Count,
		"inWords": operations.RightsInWords,
		"lines":   splitLines,
		"report":  reportHTML,
		"short":   reports.ShortDigest,
		"shown":   safetext.Masked,
		"when":    formatTime,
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
	Data    any // the page's own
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
		Data:    data,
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

// brief shortens a value of an audit record's detail, to be read at a glance. An export has all of it.
func brief(value any) string {
	text, isText := value.(string)
	if !isText {
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		return safetext.Clip(string(encoded), 40)
	}
	if strings.HasPrefix(text, "sha256:") {
		return reports.ShortDigest(text)
	}
	return safetext.Clip(text, 160)
}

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
