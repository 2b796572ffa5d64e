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
	"vet.invalid/vet/service/internal/desk"
)

//go:embed pages
var pageFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"shown": safetext.Shown, "short": reports.ShortDigest, "clip": safetext.Clip, "count": safetext.Count, "when": when,
		"lines": func(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") },
		"report": func(r *reports.Report) (template.HTML, error) {
			var escaped strings.Builder
			err := r.WriteHTML(&escaped)
			return template.HTML(escaped.String()), err //nolint:gosec // html/template wrote it
		},
		"brief": brief, "inWords": desk.RightsInWords,
	}).ParseFS(pageFiles, "pages/*.html"))
})

// brief shows a value of an audit record's detail at a glance. An export has all of it.
func brief(value any) string {
	text, isText := value.(string)
	if !isText {
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		return safetext.Clip(string(encoded), 40)
	} else if strings.HasPrefix(text, "sha256:") {
		return reports.ShortDigest(text)
	}
	return safetext.Clip(text, 160)
}

// when shows a time in UTC, however it is stored.
func when(stored any) string {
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

// view is what every page is given.
type view struct {
	Name, Title, User, FormKey string
	Role                       access.Role
	IsAdmin                    bool
	Data                       any
}

func page(pattern string, role access.Role, serve func(*call) error) route {
	return route{pattern: pattern, role: role, serve: serve, isPage: true}
}

func (s *Service) render(c *call, status int, name, title string, data any) error {
	var whole bytes.Buffer // so that a failure half way shows no half page
	v := view{name, title, c.User, formKey(c.session), c.Role, c.Role == access.Admin, data}
	for _, part := range []string{"top", name, "bottom"} {
		if err := templates().ExecuteTemplate(&whole, part, v); err != nil {
			return err
		}
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(status)
	_, _ = whole.WriteTo(c.w)
	return nil
}

func serveStyle(c *call) error {
	own, err := pageFiles.ReadFile("pages/pages.css")
	c.w.Header().Set("Content-Type", "text/css; charset=utf-8")
	c.w.Header().Set("Cache-Control", "max-age=300")
	_, _ = c.w.Write(append([]byte(reports.StyleSheet()), own...))
	return err
}
