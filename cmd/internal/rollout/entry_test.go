package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

var wiki = []*registry.Approval{{
	Name:    "wiki",
	Sandbox: "native",
	Launch:  reports.Launch{Command: []string{"wiki", "--url", "https://wiki.internal.test", "/workspace"}},
	Permissions: reports.Permissions{
		Network:      []string{"wiki.internal.test:443"},
		Env:          []string{"KEY"},
		UserSettings: map[string]string{"--url": "*.corp.test"},
	},
}}

func TestAnEntryNamesAllThatItLacks(t *testing.T) {
	e := must(Setup{Program: "/bin/vet", RunFlags: []string{"--per-call"}}.Entries(wiki))[0]
	if got := fmt.Sprint(e.Command, e.Passed); got != "[/bin/vet run wiki --per-call] [KEY URL]" {
		t.Errorf("got %s", got)
	}
	var flags []string
	for _, need := range e.Needs {
		flags = append(flags, need.Flag)
	}
	if !slices.Equal(flags, []string{"--credential KEY=file:PATH", "--set --url=VALUE", "--folder PATH"}) {
		t.Errorf("it needs %q", flags)
	}
}

func TestChoicesReachVetRunAndLeaveTheCommandAsItIs(t *testing.T) {
	choices := Choices{
		Folders:     []string{"/a/it's mine", "/b:ro", "/c/#1"},
		Credentials: map[string]string{"KEY": "file:/key"},
		Settings:    []string{"url=https://a.corp.test"},
	}
	e := must(Setup{Program: "vet", Choices: choices}.Entries(wiki))[0]
	if len(e.Command) != 3 || len(e.Needs) > 0 || e.Env["URL"] != "https://a.corp.test" {
		t.Errorf("got %+v", e)
	}
	var environment []string
	for name, value := range e.Env {
		environment = append(environment, name+"="+value)
	}
	read := must(Choices{}.WithEnvironment(environment))
	if !slices.Equal(read.Folders, choices.Folders) || read.Credentials["KEY"] != "file:/key" {
		t.Errorf("vet run reads %+v", read)
	}
	flags := Choices{Folders: []string{"/other"}, Credentials: map[string]string{"KEY": "env:A"}}
	if read := must(flags.WithEnvironment(environment)); fmt.Sprint(read) != fmt.Sprint(flags) {
		t.Errorf("flags did not win: %+v", read)
	}
}

func TestACommandIsGivenOnlyOnTheCommandLine(t *testing.T) {
	e := must(Setup{Choices: Choices{Credentials: map[string]string{"KEY": "command:pass"}}}.Entries(wiki))[0]
	if !slices.Contains(e.Command, "KEY=command:pass") {
		t.Errorf("got %+v", e)
	}
	if _, err := (Choices{}).WithEnvironment([]string{"VET_CREDENTIAL_KEY=command:pass"}); err == nil {
		t.Error("a variable may name a command")
	}
}

func TestAWrongChoiceIsFoundAtOnce(t *testing.T) {
	for want, choices := range map[string]Choices{
		"is not within":          {Settings: []string{"url=https://evil.test"}},
		"names no setting":       {Settings: []string{"other=1"}},
		"approved to hold OTHER": {Credentials: map[string]string{"OTHER": "env:A"}},
	} {
		if _, err := (Setup{Choices: choices}).Entries(wiki); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v", choices, err)
		}
	}
}
