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

var bundleVariable = regexp.MustCompile(`\$\{(user_config\.)?([^}]+)\}`)

// Manifest says the same for Linux, with the bundle's variables filled in.
func (b Bundle) Manifest() (*Manifest, error) {
	launch, linux := b.Server.Config.bundleLaunch, b.Server.Config.Overrides["linux"]
	launch.Command = cmp.Or(linux.Command, launch.Command)
	if linux.Args != nil {
		launch.Args = linux.Args
	}
	env := map[string]string{}
	maps.Copy(env, launch.Env)
	maps.Copy(env, linux.Env)
	if launch.Command == "" && b.Server.EntryPoint == "" {
		return nil, errors.New("it has neither server.mcp_config.command nor server.entry_point")
	} else if launch.Command == "" {
		launch.Command, launch.Args = "${__dirname}/"+b.Server.EntryPoint, nil
		if interpreter := map[string]string{"node": "node", "python": "python", "uv": "python"}[b.Server.Type]; interpreter != "" {
			launch.Command, launch.Args = interpreter, []string{launch.Command}
		}
	}
	m := &Manifest{Name: b.Name, Version: b.Version, Description: b.Description, Env: map[string]Variable{}, From: "the bundle's manifest"}
	for _, word := range append([]string{launch.Command}, launch.Args...) {
		if expanded, _ := b.expand(word, 0); expanded != "" {
			m.Command = append(m.Command, expanded)
		}
	}
	for name, template := range env {
		if value, secret := b.expand(template, 0); value != "" && IsVariableName(name) {
			m.Env[name] = Variable{Value: value, Secret: secret}
		}
	}
	return m, nil
}

func (b Bundle) expand(template string, depth int) (text string, secret bool) {
	places := map[string]string{
		"__dirname": sandbox.App, "HOME": sandbox.Home, "pathSeparator": "/", "/": "/",
		"DESKTOP": sandbox.Workspace, "DOCUMENTS": sandbox.Workspace, "DOWNLOADS": sandbox.Workspace,
	}
	text = bundleVariable.ReplaceAllStringFunc(template, func(reference string) string {
		match := bundleVariable.FindStringSubmatch(reference)
		if match[1] == "" {
			return cmp.Or(places[match[2]], reference)
		}
		setting := b.UserConfig[match[2]]
		switch secret = secret || setting.Sensitive; {
		case setting.Type == "directory":
			return sandbox.Workspace
		case setting.Default != nil && setting.Default != "" && depth == 0:
			value, _ := b.expand(fmt.Sprint(setting.Default), 1)
			return value
		case !setting.Required && !setting.Sensitive:
			return ""
		}
		return cmp.Or(map[string]string{"number": "1", "boolean": "false", "file": Blank("file")}[setting.Type], Blank(match[2]))
	})
	return text, secret
}
