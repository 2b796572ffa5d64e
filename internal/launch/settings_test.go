package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func settingsOf(l Launch) string {
	var words []string
	for _, s := range Settings(l) {
		word := s.Name + "=" + s.Value
		if s.MadeUp {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestHowSettingsAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"node server.js":                               "",
		"node --import tsx server.ts data":             "ARG1=data",
		"python3.12 -m notes --db a --port=1 --quiet":  "--db=a --port=1",
		"/app/server --dir a --dir b -- c":             "--dir=a ARG4=b ARG6=c",
		"node server.js postgres://db.internal.test/a": "ARG1=postgres://db.internal.test/a?",
		"node server.js https://internal.test.evil":    "ARG1=https://internal.test.evil",
	} {
		if got := settingsOf(Launch{Command: strings.Fields(line)}); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func notesLaunch() Launch {
	return Launch{
		Command: []string{"node", "server.js"},
		Args:    []string{"--url=https://notes.internal.test", "--plugin", "spell", "--team", "example"},
		Env: map[string]string{
			"KEY":          "${KEY}",
			"NODE_OPTIONS": "--no-warnings",
			"LD_DEBUG":     "0",
			"TEAM_ID":      "example",
		},
		Secrets: []string{"KEY"},
		MadeUp:  MadeUp{Env: []string{"TEAM_ID"}, Args: []string{"example"}},
	}
}

func TestASettingKeepsItsNameAndLosesItsMark(t *testing.T) {
	vetted := notesLaunch()
	values, err := ParseSettings(vetted, []string{"url= https://me:${PASS}@notes.test ", "team_id=blue"})
	if err != nil {
		t.Fatal(err)
	}
	changed := WithSettings(vetted, values)
	const want = "TEAM_ID=blue --url=https://me:${PASS}@notes.test --plugin=spell --team=example?"
	got := settingsOf(changed)
	if !strings.HasSuffix(got, want) || !slices.Equal(changed.Secrets, []string{"KEY", "PASS"}) {
		t.Errorf("got %s, with the credentials %q", got, changed.Secrets)
	}
	if settingsOf(vetted) != settingsOf(notesLaunch()) {
		t.Errorf("the vetted launch became %s", settingsOf(vetted))
	}
}

func TestValuesThatAreRefused(t *testing.T) {
	const password = "hunter2hunter2"
	for assignment, want := range map[string]string{
		password:            "does not start with a setting's name",
		"OTHER=1":           "not vetted with a setting",
		"NODE_OPTIONS=-r x": "changes what code runs",
		"LD_DEBUG=all":      "changes what code runs",
		"plugin=other":      "changes what code runs",
		"KEY=" + password:   "is a credential",
		"team=--inspect":    "cannot start with a dash",
		"team=":             "is empty",
		"team=a\u200bb":     "cannot be seen",
		"team=${vet:team}":  "not filled in",
		"url=https://me:" + password + "@notes.test": "--credential",
		"team=" + strings.Repeat("a ", 3000):         "longer than 4096",
	} {
		_, err := ParseSettings(notesLaunch(), []string{assignment})
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, password) {
			t.Errorf("%.40s: got %v", assignment, err)
		}
	}
	if _, err := ParseSettings(notesLaunch(), []string{"team=a", "--team=b"}); err == nil {
		t.Error("two values for one setting were taken")
	}
}

func TestAPasswordIsEscapedWhereItStandsInAURL(t *testing.T) {
	p := Plan{Launch: Launch{Env: map[string]string{"URL": "postgres://me:${PASS}@db.test", "PLAIN": "${PASS}"}}}
	for password, want := range map[string]string{"a/b@c": "a%2Fb%40c", "a%2Fb": "a%2Fb", "100%": "100%25"} {
		_, env := p.Expand(map[string]string{"PASS": password})
		if env["URL"] != "postgres://me:"+want+"@db.test" || env["PLAIN"] != password {
			t.Errorf("%s: got %v", password, env)
		}
	}
}
