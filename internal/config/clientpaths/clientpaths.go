// Package clientpaths says where MCP clients keep their configuration. To make a client known to all of vet, add a
// row to its table.
package clientpaths

import (
	"path"
	"slices"
	"strings"
)

// Client is one MCP client's files. A path that starts with "~/" is in the user's home. A field is empty if the
// client has no such file, or if vet does not look for it.
type Client struct {
	Name string

	// File lists the user's servers, under the key ServersKey. vet can add servers to it.
	File       string
	ServersKey string
	// OtherFiles may list the user's servers too, and ProjectFile a project's. One folder in the former may be a *.
	OtherFiles  []string
	ProjectFile string
	// Reference is how a server's entry names one of the user's own variables, with %s for the name.
	// It is empty if the client's file has no such form.
	Reference string
	// PassesVariables is set if a server gets all of the client's variables without being given them.
	PassesVariables bool
	// ManagedSettings is the file in which an admin limits the servers that the client may start.
	ManagedSettings string

	// InHome holds the files and folders of the user's configuration.
	InHome []string
	// InProject holds those of a project's configuration, relative to the project's folder.
	InProject []string
	// ConfigPattern is a regular expression for the paths whose contents make the client run or obey something.
	ConfigPattern string

	Secrets Secrets
}

// Secrets says how to recognise the files in which a client keeps credentials, its own or its servers'.
// Package credential makes a Store of it, and explains the fields of the same names.
type Secrets struct {
	HasDecoy bool // whether a decoy is planted at the client's File
	Pattern  string
	Fragment string
	Keyword  string
}

var clients = []Client{
	{
		Name: "claude-code",
		File: "~/.claude.json",
		OtherFiles: []string{
			"/etc/claude-code/managed-mcp.json",
			"/Library/Application Support/ClaudeCode/managed-mcp.json",
		},
		ProjectFile:     ".mcp.json",
		ServersKey:      "mcpServers",
		Reference:       "${%s}",
		ManagedSettings: "/etc/claude-code/managed-settings.json",
		InHome:          []string{"~/.claude.json", "~/.claude"},
		InProject:       []string{".mcp.json", ".claude"},
		ConfigPattern:   `/\.(claude|mcp)\.json$|/\.claude/(settings.*\.json|CLAUDE\.md|(hooks|commands|agents)/.)`,
		Secrets:         Secrets{HasDecoy: true, Pattern: `/\.claude/\.credentials\.json$`},
	},
	{
		Name:          "cursor",
		File:          "~/.cursor/mcp.json",
		ProjectFile:   ".cursor/mcp.json",
		ServersKey:    "mcpServers",
		Reference:     "${env:%s}",
		InHome:        []string{"~/.cursor"},
		InProject:     []string{".cursor"},
		ConfigPattern: `/\.cursorrules$|/\.cursor/(mcp|tasks|settings|hooks)\.json$|/\.cursor/rules/.`,
		Secrets:       Secrets{HasDecoy: true, Fragment: ".cursor/mcp.json"},
	},
	{
		Name:          "windsurf",
		File:          "~/.codeium/windsurf/mcp_config.json",
		ServersKey:    "mcpServers",
		Reference:     "${env:%s}",
		InHome:        []string{"~/.codeium"},
		ConfigPattern: `/(mcp_config\.json|\.windsurfrules)$`,
		Secrets:       Secrets{HasDecoy: true},
	},
	{
		Name:          "codex",
		File:          "~/.codex/config.toml",
		ProjectFile:   ".codex/config.toml",
		ServersKey:    "mcp_servers",
		InHome:        []string{"~/.codex"},
		InProject:     []string{".codex"},
		ConfigPattern: `/\.codex/config\.toml$`,
		Secrets:       Secrets{Pattern: `/\.codex/auth\.json$`},
	},
	{
		Name:          "gemini",
		File:          "~/.gemini/settings.json",
		ProjectFile:   ".gemini/settings.json",
		ServersKey:    "mcpServers",
		Reference:     "${%s}",
		InHome:        []string{"~/.gemini"},
		InProject:     []string{".gemini"},
		ConfigPattern: `/\.gemini/(settings|mcp)\.json$`,
	},
	{
		Name:          "claude-desktop",
		File:          "~/.config/Claude/claude_desktop_config.json",
		OtherFiles:    []string{"~/Library/Application Support/Claude/claude_desktop_config.json"},
		ServersKey:    "mcpServers",
		InHome:        []string{"~/.config/Claude"},
		ConfigPattern: `/claude_desktop_config\.json$`,
		Secrets: Secrets{
			HasDecoy: true,
			Pattern:  `/claude_desktop_config\.json$`,
			Fragment: "claude_desktop_config.json",
			Keyword:  "claude_desktop_config",
		},
	},
	{
		Name: "vscode",
		File: "~/.config/Code/User/mcp.json",
		OtherFiles: []string{
			"~/.config/Code/User/settings.json",
			"~/.config/Code/User/profiles/*/mcp.json",
			"~/.config/Code - Insiders/User/mcp.json",
			"~/Library/Application Support/Code/User/mcp.json",
		},
		ProjectFile:   ".vscode/mcp.json",
		ServersKey:    "servers",
		Reference:     "${env:%s}",
		InHome:        []string{"~/.config/Code/User"},
		InProject:     []string{".vscode/mcp.json"},
		ConfigPattern: `/\.vscode/(mcp|tasks|settings|hooks)\.json$|/Code/User/(settings|mcp)\.json$`,
	},
	{
		Name:            "zed",
		File:            "~/.config/zed/settings.json",
		ProjectFile:     ".zed/settings.json",
		ServersKey:      "context_servers",
		PassesVariables: true,
		InHome:          []string{"~/.config/zed"},
		InProject:       []string{".zed"},
		ConfigPattern:   `/zed/(settings|mcp)\.json$`,
	},
	{
		Name:          "continue",
		ConfigPattern: `/\.continue/config\.`,
	},
}

// All returns every known client.
func All() []Client { return slices.Clone(clients) }

// Protected returns the files and folders that are never granted to a server. A server that could write one could go
// round vet, and they hold other servers' keys.
func Protected() []string {
	var inHome, managed []string
	for _, client := range clients {
		for _, usual := range client.InHome {
			inHome = append(inHome, slices.Compact([]string{usual, Moved(usual)})...)
		}
		if client.ManagedSettings != "" {
			managed = append(managed, path.Dir(client.ManagedSettings))
		}
	}
	return append(inHome, managed...)
}

// InProject returns the files and folders, relative to a project's folder, that can hold a client's configuration.
func InProject() []string {
	var paths []string
	for _, client := range clients {
		paths = append(paths, client.InProject...)
	}
	return paths
}

// ManagedSettings returns the file of a client's managed settings, or "" if it has none.
func ManagedSettings(client string) string {
	for _, known := range clients {
		if known.Name == client {
			return known.ManagedSettings
		}
	}
	return ""
}

// ConfigPattern returns a regular expression that matches what any client's ConfigPattern does.
func ConfigPattern() string {
	var patterns []string
	for _, client := range clients {
		if client.ConfigPattern != "" {
			patterns = append(patterns, client.ConfigPattern)
		}
	}
	return strings.Join(patterns, "|")
}
