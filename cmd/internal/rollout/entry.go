package rollout

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// Setup is all that goes into a client's entries, beside the approvals.
type Setup struct {
	Program  string   // the path of vet
	RunFlags []string // which follow "run NAME"
	// Env and Passed are what vet itself needs: variables with their values, and those whose values are not written.
	Env     map[string]string
	Passed  []string
	Choices Choices
	// References are the servers as the user named them. One that names a version stays at that.
	References []string
}

// Entry is how a client is to start a server, and what the user must still give it.
type Entry struct {
	clientconfig.Entry
	Needs []Need
}

// Need is something that a server lacks until the user gives it.
type Need struct {
	Variable string // in which they can give it, if there is one
	What     string
	Flag     string // of vet config, with which they can give it
}

// Entries returns how a client is to start each server. A choice that none of them takes is a mistake.
func (s Setup) Entries(approvals []*registry.Approval) ([]Entry, error) {
	if err := s.checkAllAreTaken(approvals); err != nil {
		return nil, err
	}
	var entries []Entry
	for _, approval := range approvals {
		entry, err := s.entry(approval)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", approval.Name, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (s Setup) checkAllAreTaken(approvals []*registry.Approval) error {
	for _, name := range slices.Sorted(maps.Keys(s.Choices.Credentials)) {
		holds := func(a *registry.Approval) bool { return slices.Contains(a.Permissions.Env, name) }
		if !slices.ContainsFunc(approvals, holds) {
			return fmt.Errorf("no server here is approved to hold %s\n"+
				"  next: vet show NAME lists its credentials", name)
		}
	}
	for i, assignment := range s.Choices.Settings {
		takes := func(a *registry.Approval) bool {
			return len(policy.LeftToUsers(a.Launch, a.Permissions, []string{assignment})) > 0
		}
		if !slices.ContainsFunc(approvals, takes) {
			return fmt.Errorf("--set number %d names no setting that is left to users\n"+
				"  next: vet show NAME lists a server's settings", i+1)
		}
	}
	return nil
}

func (s Setup) entry(approval *registry.Approval) (Entry, error) {
	e := Entry{Entry: clientconfig.Entry{
		Name:    approval.Name,
		Command: append([]string{s.Program, "run", s.referenceTo(approval.Name)}, s.RunFlags...),
		Env:     map[string]string{},
		Passed:  slices.Clone(s.Passed),
	}}
	maps.Copy(e.Env, s.Env)
	if err := e.addCredentials(approval, s.Choices.Credentials); err != nil {
		return Entry{}, err
	}
	if err := e.addSettings(approval, s.Choices.Settings); err != nil {
		return Entry{}, err
	}
	if err := e.addFolders(approval, s.Choices); err != nil {
		return Entry{}, err
	}
	return e, nil
}

func (s Setup) referenceTo(name string) string {
	for _, reference := range s.References {
		if launch.NameOf(reference) == name {
			return reference
		}
	}
	return name
}

func (e *Entry) addCredentials(approval *registry.Approval, sources map[string]string) error {
	for _, name := range approval.Permissions.Env {
		kind, where, _ := strings.Cut(sources[name], ":")
		switch kind {
		case "command":
			e.Command = append(e.Command, "--credential", name+"="+sources[name])
		case "file":
			file, err := filepath.Abs(where)
			if err != nil {
				return err
			}
			e.Env[credentialPrefix+name] = "file:" + file
		case "env":
			e.Env[credentialPrefix+name] = sources[name]
			e.need(where, "the credential "+name, "--credential "+name+"=file:PATH")
		default:
			e.need(name, "the credential "+name, "--credential "+name+"=file:PATH")
		}
	}
	return nil
}

// addSettings checks the user's values as vet run will, so that a wrong one is found now.
func (e *Entry) addSettings(approval *registry.Approval, assignments []string) error {
	own := policy.LeftToUsers(approval.Launch, approval.Permissions, assignments)
	values, err := launch.ParseSettings(approval.Launch, own)
	if err != nil {
		return err
	}
	if _, _, err := policy.ForUser(approval.Name, approval.Launch, approval.Permissions, values); err != nil {
		return registry.NewRefusal(err.Error())
	}
	for _, setting := range launch.Settings(approval.Launch) {
		_, isLeft := approval.Permissions.UserSettings[setting.Name]
		switch {
		case values[setting.Name] != "":
			e.Env[setting.Variable()] = values[setting.Name]
		case isLeft && setting.NeedsRealValue():
			flag := "--set " + safetext.ShellWords(setting.Name+"=VALUE")
			e.need(setting.Variable(), "your own value for "+setting.Name, flag)
		}
	}
	return nil
}

func (e *Entry) addFolders(approval *registry.Approval, choices Choices) error {
	isHosted := approval.Sandbox == ""
	if len(choices.Folders) > 0 && !isHosted {
		folders, err := choices.foldersValue()
		e.Env[foldersVariable] = folders
		return err
	}
	worksInFolder := slices.ContainsFunc(launch.Settings(approval.Launch), launch.Setting.IsInWorkspace)
	if worksInFolder && !slices.Contains(e.Command, "--folder") {
		e.Needs = append(e.Needs, Need{What: "a folder to work in", Flag: "--folder PATH"})
	}
	return nil
}

// need has the client pass on one of the user's variables.
func (e *Entry) need(variable, what, flag string) {
	e.Passed = append(e.Passed, variable)
	e.Needs = append(e.Needs, Need{Variable: variable, What: what, Flag: flag})
}
