package npmfile

import (
	"fmt"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// SettingsFiles are the files in which a project can name its registries.
var SettingsFiles = []string{".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"}

// registryLine captures the scope and the URL of `@acme:registry=URL`, and of Yarn's `"@acme:registry" "URL"`.
var registryLine = regexp.MustCompile(
	`(?m)^[ \t]*["']?(?:--(?:install\.)?)?(?:(@[^\s:]+):)?registry["']?[ \t]*[= \t][ \t]*["']?([^\s"';]+)`)

// ParseRegistries returns the registries that one of SettingsFiles names, by scope. "" is the default registry.
func ParseRegistries(file string, text []byte) (map[string]string, error) {
	switch file {
	case "bunfig.toml":
		return bunRegistries(text)
	case ".yarnrc.yml", "pnpm-workspace.yaml":
		return yamlRegistries(text)
	}
	registries := map[string]string{}
	for _, match := range registryLine.FindAllStringSubmatch(string(text), -1) {
		registries[match[1]] = match[2]
	}
	return registries, nil
}

func yamlRegistries(text []byte) (map[string]string, error) {
	type yarnScope struct {
		Server string `yaml:"npmRegistryServer"`
	}
	var settings struct {
		Yarn       yarnScope            `yaml:",inline"`
		YarnScopes map[string]yarnScope `yaml:"npmScopes"`
		Registry   string
		Registries map[string]string
	}
	if err := textfile.DecodeYAML(text, &settings); err != nil {
		return nil, err
	}
	registries := byScope{}
	registries.add("", settings.Yarn.Server)
	registries.add("", settings.Registry)
	for scope, yarn := range settings.YarnScopes {
		registries.add(scope, yarn.Server)
	}
	for scope, address := range settings.Registries {
		if scope == "default" {
			scope = ""
		}
		registries.add(scope, address)
	}
	return registries, nil
}

func bunRegistries(text []byte) (map[string]string, error) {
	var settings struct {
		Install struct {
			Registry any
			Scopes   map[string]any
		}
	}
	if err := textfile.DecodeTOML(text, &settings); err != nil {
		return nil, err
	}
	registries := byScope{}
	registries.add("", bunURL(settings.Install.Registry))
	for scope, registry := range settings.Install.Scopes {
		registries.add(scope, bunURL(registry))
	}
	return registries, nil
}

// bunURL returns the URL of a registry that is written as one, or as a table with one.
func bunURL(registry any) string {
	if table, isTable := registry.(map[string]any); isTable {
		registry = table["url"]
	}
	if registry == nil {
		return ""
	}
	return fmt.Sprint(registry)
}

type byScope map[string]string

// add takes a scope with or without its @.
func (b byScope) add(scope, address string) {
	if scope != "" {
		scope = "@" + strings.TrimPrefix(scope, "@")
	}
	if address != "" {
		b[scope] = address
	}
}
