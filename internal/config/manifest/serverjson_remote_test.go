package manifest

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestARemoteKeepsItsVariablesAndHeaders(t *testing.T) {
	for remote, want := range map[string]string{
		`{"url": "https://{region}.a.test/{v}", "variables": {"region": {"choices": ["eu"]},
			"v": {"default": 2}}}`: `https://eu.a.test/2 []`,
		`{"url": "https://a.test", "headers": [
			{"name": "X-Team", "value": "notes"},
			{"name": "X-Api-Key", "is_required": true, "is_secret": true},
			{"name": "X-Debug"},
			{"name": "Authorization", "value": "{kind} {api-token}",
				"variables": {"kind": {"default": "Bearer"}}}]}`: `` +
			`https://a.test ["X-Team: notes" "X-Api-Key: ${X_API_KEY}" "Authorization: Bearer ${API_TOKEN}"]`,
		`{"url": "https://{tenant}.a.test", "variables": {"tenant": {}},
			"headers": [{"name": "A", "value": "b"}]}`: `` +
			"its URL needs your own value for {tenant}\n" +
			"  next: put that into vet submit 'https://{tenant}.a.test' --header 'A: b'",
	} {
		var described ServerJSON
		if err := json.Unmarshal([]byte(`{"remotes": [`+remote+`]}`), &described); err != nil {
			t.Fatal(err)
		}
		m, err := described.Manifest()
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %q", m.Source, m.Headers)
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
