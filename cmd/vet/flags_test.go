package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"vet.invalid/vet/cmd/internal/listener"
	"vet.invalid/vet/internal/launch"
)

func TestTargetsEndAtTheDashes(t *testing.T) {
	var given launchFlags
	cmd := &cobra.Command{Args: given.parseArgs, Run: func(*cobra.Command, []string) {}}
	given.addTo(cmd)
	cmd.SetArgs(strings.Fields("a --seed 7 b -- --env c"))
	if err := cmd.Execute(); err != nil {
		t.Fatal(err)
	}
	request := given.requestFor("a")
	if !slices.Equal(given.targets, []string{"a", "b"}) || !slices.Equal(request.Args, []string{"--env", "c"}) {
		t.Errorf("the targets are %q, and the server's arguments %q", given.targets, request.Args)
	}
	if request.Target != "a" || request.Seed != 7 || request.Env != nil {
		t.Errorf("the request is %+v", request)
	}
}

func TestOnlyReferencesToOneServerGoOverStdio(t *testing.T) {
	for references, want := range map[string]bool{
		"notes":                                 true,
		"notes@sha256:0a notes":                 true,
		"notes@sha256:0a notes@1.0":             true,
		"@acme/notes@sha256:0a @acme/notes@1.0": true,
		"notes notes-admin":                     false,
		"@acme/notes @acme/wiki":                false,
	} {
		if got := areOneServer(strings.Fields(references)); got != want {
			t.Errorf("%s: got %t", references, got)
		}
	}
}

func TestACredentialIsGivenByItsSourceAndNeverRepeated(t *testing.T) {
	got := must(parseCredentials([]string{"A=env:B", "C=file:/run/c", "D=command:show --name=d"}))
	want := map[string]string{"A": "env:B", "C": "file:/run/c", "D": "command:show --name=d"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, value := range []string{"A=itself", "itself", "A=vault:itself"} {
		_, err := parseCredentials([]string{"A=env:B", value})
		if err == nil || !strings.Contains(err.Error(), "number 2") || strings.Contains(err.Error(), "itself") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestAServiceBeyondLoopbackMustBeToldItsAddress(t *testing.T) {
	for _, c := range []struct {
		configured string
		exposed    bool
		want       string
	}{
		{"", false, "http://127.0.0.1:8470"},
		{"https://vet.test", false, "https://vet.test"},
		{"https://vet.test", true, "https://vet.test"},
		{"", true, ""},
	} {
		got, err := serviceURL(c.configured, listener.Socket{URL: "http://127.0.0.1:8470", Exposed: c.exposed})
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestAClientsEntryIsReadRightlyWithEachFlagOfRun(t *testing.T) {
	run, _, err := rootCommand().Find([]string{"run"})
	if err != nil {
		t.Fatal(err)
	}
	check := func(flag *pflag.Flag) {
		line := []string{"vet", "run", "--" + flag.Name, "value", "notes"}
		if flag.NoOptDefVal != "" {
			line = slices.Delete(line, 3, 4)
		}
		if launched, _ := launch.ParseCommand(line); launched.Name != "notes" {
			t.Errorf("%q is taken to run %q", line, launched.Name)
		}
	}
	run.Flags().VisitAll(check)
	run.InheritedFlags().VisitAll(check)
}
