package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"vet.invalid/vet/internal/sandbox"
)

// Bundle is the manifest.json of an .mcpb or .dxt file.
type Bundle struct {
	Name, Version, Description string
	Server                     struct {
		Type       string
		EntryPoint string `json:"entry_point"`
		Config     struct {
			bundleLaunch
			Overrides map[string]bundleLaunch `json:"platform_overrides"`
		} `json:"mcp_config"`
	}
	UserConfig map[string]struct {
		Type      string
		Default   any
		Required  bool
		Sensitive bool
	} `json:"user_config"`
}

type bundleLaunch struct {
	Command string
	Args    []string
	Env     map[string]string
}

// Manifest returns what the bundle says for Linux, with its variables filled in.
func (b Bundle) Manifest() (*Manifest, error) {
	launch := b.linuxLaunch()
	command := append([]string{launch.Command}, launch.Args...)
	if launch.Command == "" {
		if b.Server.EntryPoint == "" {
			return nil, errors.New("it has neither server.mcp_config.command nor server.entry_point")
		}
		command = b.entryPointCommand()
	}
	m := &Manifest{
		Name:        b.Name,
		Version:     b.Version,
		Description: b.Description,
		Env:         map[string]Variable{},
		From:        "the bundle's manifest",
	}
	for _, template := range command {
		if word := b.expand(template).Value; word != "" {
			m.Command = append(m.Command, word)
		}
	}
	for name, template := range launch.Env {
		if variable := b.expand(template); variable.Value != "" && IsVariableName(name) {
			m.Env[name] = variable
		}
	}
	return m, nil
}

// linuxLaunch returns the launch with the overrides for Linux laid over it.
func (b Bundle) linuxLaunch() bundleLaunch {
	general := b.Server.Config.bundleLaunch
	linux := b.Server.Config.Overrides["linux"]
	launch := bundleLaunch{
		Command: cmp.Or(linux.Command, general.Command),
		Args:    general.Args,
		Env:     map[string]string{},
	}
	if linux.Args != nil {
		launch.Args = linux.Args
	}
	maps.Copy(launch.Env, general.Env)
	maps.Copy(launch.Env, linux.Env)
	return launch
}

func (b Bundle) entryPointCommand() []string {
	entryPoint := "${__dirname}/" + b.Server.EntryPoint
	switch b.Server.Type {
	case "node":
		return []string{"node", entryPoint}
	case "python", "uv":
		return []string{"python", entryPoint}
	}
	return []string{entryPoint}
}

// bundleVariable matches "${__dirname}" and "${user_config.api_key}".
var bundleVariable = regexp.MustCompile(`\$\{(user_config\.)?([^}]+)\}`)

// builtInVariables are those that the format defines, with their values in the sandbox.
var builtInVariables = map[string]string{
	"__dirname":     sandbox.App,
	"HOME":          sandbox.Home,
	"pathSeparator": "/",
	"/":             "/",
	"DESKTOP":       sandbox.Workspace,
	"DOCUMENTS":     sandbox.Workspace,
	"DOWNLOADS":     sandbox.Workspace,
}

// expand fills in a template's variables. The result is secret if one of the user's settings in it is sensitive.
func (b Bundle) expand(template string) Variable {
	var expanded Variable
	expanded.Value = fillVariables(template, func(name string) string {
		setting := b.UserConfig[name]
		expanded.Secret = expanded.Secret || setting.Sensitive
		if setting.Type == "directory" || setting.Default == nil || setting.Default == "" {
			return b.valueWithoutDefault(name)
		}
		// A default may hold variables too. Their own defaults are not followed, since those could form a loop.
		return fillVariables(fmt.Sprint(setting.Default), b.valueWithoutDefault)
	})
	return expanded
}

// fillVariables fills in the built-in variables of a template, and asks settingValue for the user's settings.
func fillVariables(template string, settingValue func(name string) string) string {
	return bundleVariable.ReplaceAllStringFunc(template, func(reference string) string {
		match := bundleVariable.FindStringSubmatch(reference)
		if isSetting := match[1] != ""; isSetting {
			return settingValue(match[2])
		}
		return cmp.Or(builtInVariables[match[2]], reference)
	})
}

// valueWithoutDefault returns a value for one of the user's settings. It is empty if the user may leave it out.
func (b Bundle) valueWithoutDefault(name string) string {
	setting := b.UserConfig[name]
	switch {
	case setting.Type == "directory":
		return sandbox.Workspace
	case !setting.Required && !setting.Sensitive:
		return ""
	case setting.Type == "number":
		return "1"
	case setting.Type == "boolean":
		return "false"
	case setting.Type == "file":
		return Blank("file")
	}
	return Blank(name)
}
