package rollout

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/registry"
)

// Reference returns what an entry of a client's gives vet run, as NAME or NAME@VERSION. It is empty unless the entry
// starts vet with the registry that this setup does, since nothing is known here of another.
func (s Setup) Reference(server clientconfig.Server) string {
	launched, _ := launch.ParseCommand(server.Command)
	isSameRegistry := registryIn(server.Command) == registryIn(s.RunFlags) && server.Values["VET_REGISTRY"] == ""
	for _, variable := range []string{"VET_HOME", "VET_CONFIG"} {
		isSameRegistry = isSameRegistry && server.Values[variable] == s.Env[variable]
	}
	if launched.Kind != "vet" || !isSameRegistry {
		return ""
	}
	return strings.TrimSuffix(launched.Name+"@"+launched.Version, "@")
}

// IsAmong reports whether a reference can mean one of some entries.
func IsAmong(reference string, entries []registry.Entry) bool {
	return slices.ContainsFunc(entries, func(entry registry.Entry) bool { return isMeant(reference, entry) })
}

func isMeant(reference string, entry registry.Entry) bool {
	version, hasVersion := strings.CutPrefix(reference, entry.Name+"@")
	isOfVersion := version == entry.Version || strings.HasPrefix(entry.Image, version)
	return reference == entry.Name || hasVersion && isOfVersion
}

// registryIn returns the value of --registry among some words, or "".
func registryIn(words []string) string {
	for i, word := range slices.Backward(words) {
		if value, isJoined := strings.CutPrefix(word, "--registry="); isJoined {
			return value
		}
		if word == "--registry" && i+1 < len(words) {
			return words[i+1]
		}
	}
	return ""
}
