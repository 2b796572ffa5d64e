package reports

import (
	"encoding/json"
	"io"
)

// WriteJSON writes the report in the form that Schema names.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// MarshalJSON writes empty lists and maps where there is nothing, never null.
func (r Report) MarshalJSON() ([]byte, error) {
	type plain Report
	r.Findings, r.Coverage.PerTool = orEmpty(r.Findings), orEmpty(r.Coverage.PerTool)
	for _, list := range []*[]string{
		&r.Coverage.Passes, &r.Coverage.Gaps, &r.Coverage.Limits, &r.Launch.Command, &r.Launch.Args, &r.Launch.Secrets,
	} {
		*list = orEmpty(*list)
	}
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
	for _, list := range []*[]string{&p.Network, &p.Read, &p.Write, &p.Exec, &p.Env} {
		*list = orEmpty(*list)
	}
	return json.Marshal(plain(p))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
