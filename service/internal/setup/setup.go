// Package setup writes the steps that take a developer from nothing to a client in which an approved server works.
package setup

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// folder is where the steps keep what they write. It is written as a shell expands it.
const folder = "$HOME/.config/vet"

// Guide is all that the steps depend on.
type Guide struct {
	Service  string   // its URL
	Keys     []string // those that it signs with, in PEM
	Approval *registry.Approval
	Tools    []surface.Tool
	// Reference is what vet run is given: the name, or for an older version, the name with its digest.
	Reference string

	Client string
	Folder string            // of the user's, if they gave one
	Own    map[string]string // their values for the settings that are left to them
}

// Step is one thing to do, and the lines for a shell that do it.
type Step struct {
	Key   string // says which it is
	Text  string
	Lines string
}

// OwnSetting is a setting that each user gives.
type OwnSetting struct {
	Name, Pattern string
	IsRequired    bool
}

// OwnSettings returns the settings that the approval leaves to each user.
func (g Guide) OwnSettings() []OwnSetting {
	var own []OwnSetting
	for _, setting := range launch.Settings(g.Approval.Launch) {
		if pattern, isLeft := g.Approval.Permissions.UserSettings[setting.Name]; isLeft {
			own = append(own, OwnSetting{Name: setting.Name, Pattern: pattern, IsRequired: setting.NeedsRealValue()})
		}
	}
	return own
}

// IsHosted reports whether the server runs on its maker's machines, and so needs no sandbox and takes no folder.
func (g Guide) IsHosted() bool { return g.Approval.Sandbox == "" }

// NeedsFolder reports whether the server is started with a path in the user's folder.
func (g Guide) NeedsFolder() bool {
	return slices.ContainsFunc(launch.Settings(g.Approval.Launch), launch.Setting.IsInWorkspace)
}

// Check refuses a value of the user's that vet run would refuse.
func (g Guide) Check() error {
	var assignments []string
	for name, value := range g.Own {
		assignments = append(assignments, name+"="+value)
	}
	values, err := launch.ParseSettings(g.Approval.Launch, assignments)
	if err != nil {
		return err
	}
	_, _, err = policy.ForUser(g.Reference, g.Approval.Launch, g.Approval.Permissions, values)
	return err
}

// Missing names the settings for which the user has yet to give a value.
func (g Guide) Missing() []string {
	var missing []string
	for _, setting := range g.OwnSettings() {
		if setting.IsRequired && g.Own[setting.Name] == "" {
			missing = append(missing, setting.Name)
		}
	}
	return missing
}

// Machine returns the lines that make a machine trust the service. They serve every server.
func (g Guide) Machine() string {
	lines := []string{
		`mkdir -p "` + folder + `" && chmod 700 "` + folder + `"`,
		`export VET_CONFIG="` + folder + `/config.yaml"`,
		`cat > "$VET_CONFIG" <<END`,
		"registry: " + g.Service,
		"token_file: " + folder + "/token",
		"keys:",
	}
	for _, key := range g.Keys {
		lines = append(lines, "  - |")
		for line := range strings.Lines(strings.TrimSpace(key)) {
			lines = append(lines, "    "+strings.TrimSpace(line))
		}
	}
	return strings.Join(append(lines, "END"), "\n")
}

// SaveToken returns the line that saves the user's token.
func (g Guide) SaveToken() string { return save("token") }

// save returns a line that takes a secret from the keyboard, so that it stays out of the shell's history.
func save(file string) string {
	return fmt.Sprintf(`(umask 077; mkdir -p "%s"; head -n 1 > %s)`, folder, pathOf(file))
}

func pathOf(file string) string { return `"` + folder + `"/` + safetext.ShellWords(file) }

// credentialFile is of this server alone, since another may give the same name to another secret.
func (g Guide) credentialFile(name string) string {
	return strings.ReplaceAll(g.Approval.Name+"."+name, "/", "_")
}

func (g Guide) credentialSteps() []Step {
	var steps []Step
	for _, name := range g.Approval.Permissions.Env {
		text := "Run this, paste your own " + name + ", and press Enter."
		if !slices.Contains(g.Approval.Launch.Secrets, name) {
			text += " It starts without one, but some of its tools may need it."
		}
		steps = append(steps, Step{Key: "credential", Text: text, Lines: save(g.credentialFile(name))})
	}
	return steps
}

// Local returns the steps that run the server on the user's own machine, once that is set up.
func (g Guide) Local() []Step {
	steps := g.credentialSteps()
	if g.Approval.Launch.SignIn != nil {
		line := safetext.ShellWords("vet", "login", g.Reference)
		steps = append(steps, Step{Key: "login", Text: "Sign in to the server.", Lines: line})
	}
	flags := g.folderFlag() + g.ownFlags()
	text := "Add it to your client, and start that anew."
	if g.Folder == "" && g.NeedsFolder() {
		text = "In the folder that it is to work in, add it to your client, and start that anew."
	}
	configure := safetext.ShellWords("vet", "config", g.Client, g.Reference, "--write") + flags
	steps = append(steps, Step{Key: "config", Text: text, Lines: configure})
	if tool := g.harmlessTool(); tool != "" {
		line := safetext.ShellWords("vet", "call", g.Reference, tool) + flags
		steps = append(steps, Step{Key: "call", Text: "To see that it works, make one call.", Lines: line})
	}
	return steps
}

// Through returns the steps that reach the server through the company's gateway.
func (g Guide) Through(gateway string) []Step {
	signIn := safetext.ShellWords("vet", "login", gateway)
	steps := []Step{{Key: "login", Text: "Sign in to the gateway.", Lines: signIn}}
	steps = append(steps, g.credentialSteps()...)
	if flags := g.ownFlags(); flags != "" {
		line := safetext.ShellWords("vet", "account", gateway) + flags
		steps = append(steps, Step{Key: "account", Text: "Put what is your own into your account there.", Lines: line})
	}
	if g.Approval.Launch.SignIn != nil {
		line := safetext.ShellWords("vet", "login", g.Approval.Name, "--gateway", gateway)
		steps = append(steps, Step{Key: "login", Text: "Sign in to the server.", Lines: line})
	}
	const text = "Add the gateway to your client, and start that anew. It runs vet connect, for all servers."
	line := safetext.ShellWords("vet", "config", g.Client, "--gateway", gateway, "--write")
	return append(steps, Step{Key: "config", Text: text, Lines: line})
}

const nextLine = " \\\n  "

func (g Guide) folderFlag() string {
	inHome, isInHome := strings.CutPrefix(g.Folder, "~/")
	switch {
	case g.IsHosted() || g.Folder == "" && !g.NeedsFolder():
		return ""
	case g.Folder == "":
		return nextLine + "--folder ."
	case isInHome:
		return nextLine + `--folder "$HOME"/` + safetext.ShellWords(inHome)
	}
	return nextLine + safetext.ShellWords("--folder", g.Folder)
}

// ownFlags returns the flags for the user's credentials and settings.
func (g Guide) ownFlags() string {
	var flags strings.Builder
	for _, name := range g.Approval.Permissions.Env {
		file := pathOf(g.credentialFile(name))
		flags.WriteString(nextLine + safetext.ShellWords("--credential", name+"=file:") + file)
	}
	for _, setting := range g.OwnSettings() {
		if value := g.Own[setting.Name]; value != "" {
			flags.WriteString(nextLine + safetext.ShellWords("--set", setting.Name+"="+value))
		}
	}
	return flags.String()
}

// harmlessTool returns an approved tool that needs no argument and was not seen to change anything, or "".
func (g Guide) harmlessTool() string {
	for _, tool := range g.Tools {
		needsArguments := len(mcpwire.AsObject(tool.InputSchema).List("required")) > 0
		changes := slices.Contains(labels.ByTool(g.Approval.Labels).Of(tool.Name), labels.Changes)
		isWithheld := slices.Contains(g.Approval.Permissions.Withheld, tool.Name)
		if !needsArguments && !changes && !isWithheld && !strings.HasPrefix(tool.Name, "-") {
			return tool.Name
		}
	}
	return ""
}

// Snippet returns the client's file, and the entry to put there by hand on a machine that the company has set up.
func (g Guide) Snippet() (file, text string, err error) {
	client, err := clientconfig.Named(g.Client)
	if err != nil {
		return "", "", err
	}
	entry := clientconfig.Entry{
		Name:    g.Approval.Name,
		Command: []string{"vet", "run", g.Reference, "--registry", g.Service},
		Env:     map[string]string{},
		Passed:  slices.Clone(g.Approval.Permissions.Env),
	}
	if !g.IsHosted() && g.Folder != "" {
		entry.Command = append(entry.Command, "--folder", g.Folder)
	}
	for _, setting := range launch.Settings(g.Approval.Launch) {
		if value := g.Own[setting.Name]; value != "" {
			entry.Env[setting.Variable()] = value
		}
	}
	merged, err := client.Merge(nil, []clientconfig.Entry{entry})
	return client.File, string(merged), err
}
