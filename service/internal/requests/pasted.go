package requests

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/scanners"
)

// This file reads a server out of what people copy from its README or from their own client.

var (
	jsonStart = regexp.MustCompile(`^(\{|"[^"]*"\s*:|//)`)
	tomlTable = regexp.MustCompile(`(?m)^\s*\[[\w."-]+\]\s*$`)
	// bridgedURL matches the address of a hosted server, as it is given to a program that only relays to it.
	bridgedURL = regexp.MustCompile(`^https?://[^?#]+/(mcp|sse)/?(\?.*)?$`)
	// installCommand matches "pip install -U notes" and "npm i -g notes".
	installCommand = regexp.MustCompile(
		`^(?:(npm|pnpm|yarn|bun)|pip3?|pipx|uv(?: pip| tool)?) (?:i|install|add)(?: -[\w-]+)* ([^\s-]\S*)$`)
)

// The words by which a program says that it is not the server itself.
const (
	bridgeWords    = "remote proxy relay bridge gateway"
	installerWords = "install add"
)

func isConfiguration(text string) bool {
	return jsonStart.MatchString(text) || tomlTable.MatchString(text)
}

func wishOfConfiguration(text string) (Wish, error) {
	document, err := asDocument(text)
	if err != nil {
		return Wish{}, fmt.Errorf("that configuration cannot be read: %w", err)
	}
	fields := mcpwire.AsObject(document)
	if fields.Text("command") != "" || fields.Text("url") != "" {
		document = slices.Concat([]byte(`{"server":`), document, []byte("}"))
	}
	servers, _, err := clientconfig.Servers(document)
	if err != nil {
		return Wish{}, err
	}
	var names []string
	for _, server := range servers {
		names = append(names, server.Name)
	}
	switch len(servers) {
	case 0:
		return Wish{}, errors.New("that configuration names no server")
	case 1:
		return wishOfServer(servers[0])
	}
	return Wish{}, fmt.Errorf("that configuration has %d servers (%s); paste one, since each is decided by itself",
		len(servers), safetext.List(names, 5))
}

// asDocument returns JSON or TOML as JSON. One entry that was copied out of a file gets its braces back.
func asDocument(text string) (json.RawMessage, error) {
	if !jsonStart.MatchString(text) {
		var table map[string]any
		if err := textfile.DecodeTOML([]byte(text), &table); err != nil {
			return nil, err
		}
		return json.Marshal(table)
	}
	if strings.HasPrefix(text, `"`) {
		text = "{" + text + "\n}"
	}
	var document json.RawMessage
	err := textfile.DecodeJSON([]byte(strings.TrimSuffix(text, ",")), &document)
	return document, err
}

// wishOfCommandLine reads a line such as "npx -y notes", or a client's own "… mcp add notes -- npx -y notes".
func wishOfCommandLine(line string) (Wish, error) {
	if parts := installCommand.FindStringSubmatch(line); parts != nil {
		return wishOfPackage(strings.Trim(parts[2], `"'`), parts[1] != "")
	}
	command, err := shlex.Split(strings.ReplaceAll(line, "\\\n", " "))
	if err != nil {
		return Wish{}, errors.New("that command has a quotation mark that is not closed")
	}
	server := clientconfig.Server{Command: command, Values: map[string]string{}}
	for _, word := range command {
		name, value, isAssignment := strings.Cut(word, "=")
		if isAssignment && name == strings.ToUpper(name) {
			server.Values[name] = value
		}
	}
	if len(command) > 3 && command[1] == "mcp" && command[2] == "add" {
		server.Command = command[slices.Index(command, "--")+1:]
		if at := slices.IndexFunc(command, isWebURL); at >= 0 && !slices.Contains(command, "--") {
			server.URL = command[at]
		}
	}
	return wishOfServer(server)
}

func wishOfPackage(name string, isOfNpm bool) (Wish, error) {
	packageRegistry := "pypi"
	if isOfNpm {
		packageRegistry = "npm"
	}
	target, err := targetOfWord(name, packageRegistry)
	return Wish{Target: target}, err
}

func isWebURL(word string) bool {
	return strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://")
}

// wishOfServer leaves out a hosted server's headers, which are its user's credentials.
func wishOfServer(server clientconfig.Server) (Wish, error) {
	if server.URL != "" {
		return Wish{Target: server.URL}, nil
	}
	launched, _ := launch.ParseCommand(server.Command)
	if launched.Kind == "vet" {
		return Wish{}, errors.New("that entry starts vet already; look for the server in the catalogue")
	}
	if launched.Kind == "" || pathStart.MatchString(launched.Name) {
		return Wish{}, errors.New("that starts a program on your own machine, and names no package or URL; " +
			"give the package's name, or a command such as npx NAME or uvx NAME")
	}
	if len(launched.Args) > 0 && isBridgeTo(launched.Name, launched.Args[0]) {
		return Wish{Target: launched.Args[0]}, nil
	}
	if len(launched.Args) > 1 && words.Any(launched.Args[:1], installerWords) {
		return Wish{}, fmt.Errorf("%s only installs the server; give the server's own package or URL",
			safetext.Clip(launched.Name, 80))
	}
	configured, _ := scanners.ClientServer(server, func(_, _, _ string) bool { return false })
	wish := Wish{Target: configured.Target}
	if strings.HasPrefix(launched.Name, "git+") {
		wish.Target = launched.Name
	}
	for _, word := range launched.Args {
		wish.Args = append(wish.Args, inWorkspace(word))
	}
	// Several folders in a row have become the same one.
	areBothWorkspace := func(a, b string) bool { return a == sandbox.Workspace && b == sandbox.Workspace }
	wish.Args = slices.CompactFunc(wish.Args, areBothWorkspace)
	wish.Env, wish.Args = launch.Scrub(variablesOf(server), wish.Args)
	return wish, nil
}

// isBridgeTo reports whether a program only relays to the hosted server that its first argument names.
func isBridgeTo(program, argument string) bool {
	return bridgedURL.MatchString(argument) || isWebURL(argument) && words.Any(words.Split(program), bridgeWords)
}

// variablesOf returns a server's variables as NAME=VALUE. A value that nobody has filled in is left for vet to make up.
// Those that choose code, such as PATH, are of the user's machine and are left out.
func variablesOf(server clientconfig.Server) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(server.Values)) {
		value := server.Values[name]
		isUnsetToken := name == "bearer_token" && value == "" // every server has that field
		if launch.IsPlaceholder(value) {
			value = ""
		}
		choosesCode := launch.Setting{Name: name, Value: value}.CheckSettable() != nil
		if !isUnsetToken && !choosesCode && launch.CheckVariables([]string{name}) == nil {
			env = append(env, name+"="+inWorkspace(value))
		}
	}
	return env
}

// inWorkspace replaces a path of the user's machine by the folder in which each user puts their own.
func inWorkspace(word string) string {
	flag, value, isJoined := strings.Cut(word, "=")
	if isJoined && strings.HasPrefix(flag, "-") {
		return flag + "=" + inWorkspace(value)
	}
	if !pathStart.MatchString(word) && !strings.HasPrefix(word, "${workspaceFolder}") {
		return word
	}
	file := path.Base(strings.ReplaceAll(word, `\`, "/"))
	// A request brings no code of the user's, so a name such as next.js is a folder's.
	looksLikeCode := launch.Setting{Value: file}.CheckSettable() != nil
	if path.Ext(file) == "" || strings.HasPrefix(file, ".") || looksLikeCode {
		return sandbox.Workspace
	}
	return path.Join(sandbox.Workspace, file)
}
