package launch

import (
	"slices"
	"strings"
	"testing"
)

func TestCredentialsInVariablesBecomeReferences(t *testing.T) {
	for given, want := range map[string]string{
		"NOTES_TOKEN=hunter2":                           "${NOTES_TOKEN}",
		"NOTES_TOKEN":                                   "${NOTES_TOKEN}",
		"NOTES_TOKEN=false":                             "false",
		"NOTES_TOKEN=/run/token":                        "/run/token",
		"REGION=eu":                                     "eu",
		"DB=postgres://app:p@ss@db.test/main":           "postgres://app:${DB_PASSWORD}@db.test/main",
		"DB=Server=db.test;Password=hunter2;A=b":        "Server=db.test;Password=${DB_PASSWORD};A=b",
		"URL=https://a.test/?sig=abc&page=2":            "https://a.test/?sig=${URL_SIG}&page=2",
		"URL=https://a.test/T0123456789ABCDEFGHIJKLMN":  "https://a.test/${URL_SECRET}",
		"URL=https://a.test/a-long-path-of-plain-words": "https://a.test/a-long-path-of-plain-words",
		`H={"Authorization": "Bearer abc"}`:             `{"Authorization": "Bearer ${H_AUTHORIZATION}"}`,
	} {
		env, _ := Scrub([]string{given}, nil)
		if _, got, _ := strings.Cut(env[0], "="); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestCredentialsInArgumentsBecomeReferencesOnce(t *testing.T) {
	for given, want := range map[string]string{
		"--api-key|abc":                      "--api-key|${API_KEY}",
		"--api-key=abc|plain":                "--api-key=${API_KEY}|plain",
		"--api-key|--quiet":                  "--api-key|--quiet",
		"-e|TOKEN=abc":                       "-e|TOKEN=${TOKEN}",
		"--header|Authorization: Bearer abc": "--header|Authorization: Bearer ${AUTHORIZATION}",
		"redis://:abc@cache.test":            "redis://:${ARG1_PASSWORD}@cache.test",
		"--root|${vet:folder}":               "--root|/workspace",
	} {
		_, once := Scrub(nil, strings.Split(given, "|"))
		_, twice := Scrub(nil, once)
		if got := strings.Join(once, "|"); got != want || !slices.Equal(once, twice) {
			t.Errorf("%s: got %q and then %q, want %q", given, got, twice, want)
		}
	}
}

func TestOnlyRealSecretsAreMaskedAndListed(t *testing.T) {
	values := map[string]string{"A_TOKEN": "${env:A}", "B_TOKEN": "your-token-here", "C_TOKEN": "hunter2hunter2"}
	line, secrets := Mask([]string{"--password", "hunter2hunter2", "--port", "80"}, values)
	var names []string
	for _, secret := range secrets {
		name, _, _ := strings.Cut(secret, "=")
		names = append(names, name)
	}
	if !slices.Equal(names, []string{"C_TOKEN", "PASSWORD"}) || line[3] != "80" {
		t.Errorf("got %q and %q", line, secrets)
	}
	if shown := strings.Join(append(line, secrets...), " "); strings.Contains(shown, "hunter2") {
		t.Errorf("it shows %q", shown)
	}
}

func TestATargetIsShownWithoutItsLogin(t *testing.T) {
	for given, want := range map[string]string{
		"npm:@team/notes@1.0":                    "npm:@team/notes@1.0",
		"git+https://me:abc@git.test/notes#main": "git+https://git.test/notes#main",
		"git+ssh://git@git.test/notes":           "git+ssh://git@git.test/notes",
		"https://token@notes.test/mcp":           "https://notes.test/mcp",
	} {
		if got := WithoutCredentials(given); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := WithoutCredentials("https://notes.test/mcp?api_key=hunter2hunter2"); strings.Contains(got, "hunter2") {
		t.Errorf("it shows %q", got)
	}
}

func TestAValueThatIsLeftForVetToMakeUpIsNotMadeUpEarly(t *testing.T) {
	env, _ := Scrub([]string{"WIKI_URL=", "WIKI_TOKEN="}, nil)
	if len(env) != 2 || env[0] != "WIKI_URL=" || env[1] != "WIKI_TOKEN=${WIKI_TOKEN}" {
		t.Errorf("got %q", env)
	}
}
