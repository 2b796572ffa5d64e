package reports

import (
	"encoding/json"
	"io"
)

// WriteJSON writes the report in the form that Schema names.
func (r *Report) WriteJSON(w io.Writer) error { return writeIndented(w, r) }

// writeJSON writes a bare report if one target was asked for, and otherwise the form that BatchSchema names.
func (b Batch) writeJSON(w io.Writer) error {
	if !b.Several && len(b.Reports) == 1 {
		return b.Reports[0].WriteJSON(w)
	}
	return writeIndented(w, map[string]any{
		"schema":   BatchSchema,
		"reports":  orEmpty(b.Reports),
		"failures": orEmpty(b.Failures),
	})
}

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// MarshalJSON writes an empty list or map, and not null, for the findings, the coverage, the launch and the surface.
// It writes the settings as they now stand.
func (r Report) MarshalJSON() ([]byte, error) {
	type plain Report
	r.Findings = orEmpty(r.Findings)
	r.Settings = orEmpty(r.currentSettings())
	r.Coverage.PerTool = orEmpty(r.Coverage.PerTool)
	r.Coverage.Passes = orEmpty(r.Coverage.Passes)
	r.Coverage.Gaps = orEmpty(r.Coverage.Gaps)
	r.Coverage.Limits = orEmpty(r.Coverage.Limits)
	r.Launch.Command = orEmpty(r.Launch.Command)
	r.Launch.Args = orEmpty(r.Launch.Args)
	r.Launch.Secrets = orEmpty(r.Launch.Secrets)
	if r.Launch.Env == nil {
		r.Launch.Env = map[string]string{}
	}
	if r.Surface == nil {
		r.Surface = json.RawMessage(`{"tools":[]}`)
	}
	return json.Marshal(plain(r))
}

// MarshalJSON writes empty lists where there is no right, never null.
func (p Permissions) MarshalJSON() ([]byte, error) {
	type plain Permissions
	p.Network = orEmpty(p.Network)
	p.Read = orEmpty(p.Read)
	p.Write = orEmpty(p.Write)
	p.Exec = orEmpty(p.Exec)
	p.Env = orEmpty(p.Env)
	return json.Marshal(plain(p))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
