package launch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/sandbox"
)

// programWith returns a Node server that has some files.
func programWith(t *testing.T, files map[string]string) sandbox.Program {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return sandbox.Program{App: dir, Own: []string{"."}, Dir: sandbox.App, Command: []string{"node", "/app/server.js"}}
}

// settings returns a plan's variables and then its arguments, on one line.
func settings(p *Plan) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		words = append(words, name+"="+p.Env[name])
	}
	return strings.Join(append(words, p.Args...), " ")
}

func TestTheCommandLineWinsOverTheManifestAndThePackage(t *testing.T) {
	program := programWith(t, nil)
	program.DefaultArgs = []string{"from-image"}
	m := &manifest.Manifest{
		Args: []string{"from-manifest"},
		Env:  map[string]manifest.Variable{"REGION": {Value: "eu"}, "SEED": {Value: "abc", Secret: true}},
	}
	for want, plan := range map[string]*Plan{
		"from-image":                           New(program, &manifest.Manifest{}, nil, nil),
		"REGION=eu SEED=${SEED} from-manifest": New(program, m, nil, nil),
		"REGION=us SEED=${SEED} given":         New(program, m, []string{"REGION=us", "SEED=def"}, []string{"given"}),
	} {
		if got := settings(plan); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAServerJSONAmongItsFilesSaysWhatItNeeds(t *testing.T) {
	program := programWith(t, map[string]string{"server.json": `{"packages": [{"registryType": "npm", "identifier": "a",
		"environmentVariables": [{"name": "WIKI_URL", "isRequired": true}, {"name": "OPTIONAL"}]}]}`})
	plan := New(program, &manifest.Manifest{}, nil, nil)
	got := fmt.Sprint(settings(plan), plan.Inferred)
	if got != "WIKI_URL=https://wiki.internal.test[its launch, from server.json]" {
		t.Errorf("got %q", got)
	}
}

func TestValuesArePutInForReferences(t *testing.T) {
	plan := New(programWith(t, nil), &manifest.Manifest{}, []string{"API_KEY=a"}, []string{"--token=b"})
	command, env := plan.Expand(map[string]string{"API_KEY": "${TOKEN}", "TOKEN": "real"})
	if got := fmt.Sprint(command, env); got != "[node /app/server.js --token=real] map[API_KEY:${TOKEN}]" {
		t.Errorf("got %s", got)
	}
}

func TestACloneIsAmendedAlone(t *testing.T) {
	plan := New(programWith(t, nil), &manifest.Manifest{}, nil, nil)
	if !plan.Clone().Amend("Error: NOTES_TOKEN is required") {
		t.Fatal("nothing was amended")
	}
	if len(plan.Env)+len(plan.Shapes)+len(plan.Secrets)+len(plan.Inferred) > 0 {
		t.Errorf("the original became %+v", plan.Launch)
	}
}

func TestAnAssignmentWithNoNameIsRefusedAndNotQuoted(t *testing.T) {
	if err := CheckVariables([]string{"A=b", "NOTES_TOKEN"}); err != nil {
		t.Error(err)
	}
	token := "ghp_" + strings.Repeat("a1B2", 9)
	got := fmt.Sprint(CheckVariables([]string{"A=b", token}))
	if !strings.Contains(got, "number 2") || strings.Contains(got, token) {
		t.Errorf("got %q", got)
	}
}
