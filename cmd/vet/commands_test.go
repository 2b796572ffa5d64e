package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell runs vet's commands in this process, as the user ada, with a state folder of their own.
type shell struct {
	*testing.T
	home string
}

func newShell(t *testing.T) shell {
	t.Helper()
	s := shell{T: t, home: t.TempDir()}
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"VET_HOME":          s.home,
		"VET_CONFIG":        s.writeFile("config.yaml", "{}"),
		"VET_USER":          "ada",
		"VET_REGISTRY":      "",
		"VET_POLICY":        "",
		"VET_DATABASE":      "",
		"OTEL_SDK_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	return s
}

// writeFile writes a file in the working folder, and returns its full path.
func (s shell) writeFile(name, text string) string {
	s.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return must(filepath.Abs(name))
}

// hold stores a server that waits for review.
func (s shell) hold(name string) {
	s.Helper()
	r := must(registry.Open(s.Context(), s.home, "sam", registry.Storage{}))
	defer r.Close()
	must(r.Add(s.Context(), testenv.Submission(s, name, "1.0"), testenv.Verdict(reports.Review)))
}

// run checks a command line's exit status, and that each phrase is in its output or its errors. It returns the output.
func (s shell) run(want exitStatus, line string, phrases ...string) string {
	s.Helper()
	var stdout, stderr strings.Builder
	root := rootCommand()
	root.SetArgs(strings.Fields(line))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := reportError(&stderr, root.ExecuteContext(s.Context()))
	printed := stdout.String() + stderr.String()
	if status != want {
		s.Errorf("vet %s: status %d, want %d\n%s", line, status, want, printed)
	}
	for _, phrase := range phrases {
		if !strings.Contains(printed, phrase) {
			s.Errorf("vet %s: want %q\n%s", line, phrase, printed)
		}
	}
	return stdout.String()
}

func TestAMistakeOnTheCommandLineIsExplained(t *testing.T) {
	s := newShell(t)
	for line, want := range map[string]string{
		"show":                                  "usage: vet show NAME",
		"key":                                   "usage: vet key list|rotate|distrust",
		"list --nope":                           "next: vet list --help",
		"list --format sarif":                   `vet list has no format "sarif": choose text, json`,
		"list --status new":                     "--status takes approved",
		"list --registry folder":                "a folder is only read",
		"submit a --registry folder":            "a folder is only read",
		"submit -- a":                           "usage: vet submit",
		"submit a b --name c":                   "go with one target",
		"submit a b -- c":                       "go with one target",
		"scan a --fail-on pass":                 "--fail-on takes review or reject",
		"scan a --output pdf=a":                 "--output takes FORMAT=FILE",
		"scan a --output json=absent/a":         "--output json=absent/a: ",
		"init a b":                              "usage: vet init",
		"init a --output config.yaml":           "config.yaml exists",
		"approve notes":                         "a reason is required",
		"waive a b --reason x --until soon":     `--until: "soon" is not a date`,
		"run notes --all":                       "usage: vet run NAME",
		"backup a --registry https://vet.test":  "works only on the machine that holds the registry",
		"config cursor --registry oci.test/vet": "no public key is trusted",
		"config cursor --managed --write":       "name the managed settings file",
		"publish":                               "usage: vet publish",
		"prune --older-than soon":               "--older-than: ",
		"explain absent":                        `there is no rule "absent"`,
	} {
		s.run(exitFailed, line, want)
	}
}

func TestAnEntryFromReviewToRevocation(t *testing.T) {
	s := newShell(t)
	s.run(exitPass, "list", "The registry is empty")
	s.hold("notes")
	s.run(exitPass, "list wiki", "No entry matches.")
	s.run(exitPass, "list --status held", "notes  1.0      held")
	s.run(exitRefused, "verify notes", "NOT VERIFIED")
	s.run(exitRefused, "config cursor notes", `"notes" is not approved`)
	s.run(exitPass, "waive notes needs-network --reason known --until 2999-01-02", "WAIVED until 2999-01-02")

	s.writeFile("two.yaml", "approvers: 2")
	s.run(exitReview, "approve notes --reason fine --policy two.yaml", "ENDORSED  notes 1.0", "once 1 more admin")
	s.run(exitPass, "approve notes --reason fine --drop tool=share",
		"APPROVED  notes 1.0", "  rights: network=api.notes.test:443, not the tool share\n")
	s.run(exitPass, "verify notes", "VERIFIED  notes 1.0", "approved by ada")
	s.run(exitPass, "config cursor --file mcp.json -- --per-call", "WROTE  1 server to mcp.json")
	if written := string(must(os.ReadFile("mcp.json"))); !strings.Contains(written, `"--per-call"`) {
		t.Errorf("the client's file holds %s", written)
	}

	s.run(exitPass, "revoke notes --all --reason gone", "REVOKED  notes: 1 approval")
	s.run(exitRefused, "verify notes --format json", `"verified": false`)
}

func TestATokensSecretIsPrintedAsItIs(t *testing.T) {
	s := newShell(t)
	printed := s.run(exitPass, "token create bob")
	if !regexp.MustCompile(`^vet_[A-Z2-7]{40}\n$`).MatchString(printed) {
		t.Errorf("it printed %q", printed)
	}
	s.run(exitPass, "token list", "bob   reader")
}

func TestAnExportIsCheckedByTheListedKeys(t *testing.T) {
	s := newShell(t)
	s.hold("notes")
	s.run(exitPass, "reject notes --reason unneeded", "REJECTED  notes 1.0")
	s.run(exitPass, "audit log --user ada", "rejected       ada  notes")
	s.writeFile("checkpoint.json", s.run(exitPass, "audit checkpoint"))
	s.run(exitPass, "audit verify --checkpoint checkpoint.json", "VERIFIED  ")

	s.writeFile("keys.txt", s.run(exitPass, "key list", "signs now"))
	export := s.run(exitPass, "audit export --user ada")
	s.writeFile("export.jsonl", export)
	s.run(exitPass, "audit verify export.jsonl --key keys.txt", "VERIFIED  1 audit record\n")
	s.writeFile("export.jsonl", strings.Replace(export, "unneeded", "reworded", 1))
	s.run(exitRefused, "audit verify export.jsonl --key keys.txt", "NOT VERIFIED")
}
