package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

const (
	npmName         = `(?:(@[\w~-][\w.~-]*)/)?[A-Za-z0-9_][\w.~-]*`
	maxMetadataSize = 256 << 20
)

// Only these two shapes pass. A registry's other routes, such as /-/whoami,
// would answer with the host's authority.
var (
	npmMetadata = regexp.MustCompile(`^/(` + npmName + `)$`)
	// A mirror's own path may come first, since npm takes it from the metadata.
	npmTarball = regexp.MustCompile(`/(` + npmName + `/-/(?:@[\w.~-]+/)?[\w.~+-]+\.tgz)$`)
)

// Npm is the host's npm registry, and those that it has for scopes.
type Npm struct {
	// Locked hides every other version of the packages that it names.
	Locked map[string][]string

	upstream   *upstream
	registries map[string]*url.URL // by scope; "" is the default
}

// NewNpm reads the host's npm settings. The submission's own .npmrc is never read.
func NewNpm() (*Npm, error) {
	settings := npmSettings()
	u, err := newUpstream(cmp.Or(settings["https-proxy"], settings["proxy"]), settings["cafile"], os.Getenv("NODE_EXTRA_CA_CERTS"))
	if err != nil {
		return nil, err
	}
	n := &Npm{upstream: u, registries: map[string]*url.URL{}}
	settings[":registry"] = cmp.Or(settings["registry"], "https://registry.npmjs.org/")
	for key, value := range settings {
		cut := strings.LastIndexByte(key, ':')
		if cut < 0 {
			continue
		}
		prefix := strings.TrimSuffix(key[:cut], "/") + "/"
		switch key[cut+1:] {
		case "registry":
			if n.registries[key[:cut]], err = u.registry(value); err != nil {
				return nil, err
			}
		case "_authToken":
			u.authorization[prefix] = "Bearer " + value
		case "_auth":
			u.authorization[prefix] = "Basic " + value
		case "_password":
			password, _ := base64.StdEncoding.DecodeString(value)
			u.authorization[prefix] = basic(settings[key[:cut]+":username"], string(password))
		}
	}
	return n, nil
}

var npmVariable = regexp.MustCompile(`\$\{(\w+)\??\}`)

// npmSettings merges the global file, the user's file and the environment, as npm does.
func npmSettings() map[string]string {
	environment := map[string]string{}
	for _, variable := range os.Environ() {
		const prefix = "npm_config_"
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(name), prefix) && value != "" {
			if name = name[len(prefix):]; !strings.HasPrefix(name, "//") {
				name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
			}
			environment[name] = value
		}
	}
	node, _ := exec.LookPath("node")
	global := cmp.Or(environment["globalconfig"], filepath.Join("/", node, "../../etc/npmrc"))
	settings := readINI("", "/etc/npmrc", global, cmp.Or(environment["userconfig"], inHome(".npmrc")))
	for key, value := range settings {
		settings[key] = npmVariable.ReplaceAllStringFunc(value, func(reference string) string { return os.Getenv(strings.Trim(reference, "${?}")) })
	}
	maps.Copy(settings, environment)
	return settings
}

// readINI returns one section's settings; later files win, and missing ones are skipped.
func readINI(section string, files ...string) map[string]string {
	settings := map[string]string{}
	options := ini.LoadOptions{KeyValueDelimiters: "=", SkipUnrecognizableLines: true, IgnoreInlineComment: true, AllowPythonMultilineValues: section != ""}
	for _, file := range files {
		if parsed, err := ini.LoadSources(options, file); err == nil {
			maps.Copy(settings, parsed.Section(section).KeysHash())
		}
	}
	return settings
}

// Get implements Registry.
func (n *Npm) Get(ctx context.Context, path string, header http.Header) (*http.Response, error) {
	if match := npmTarball.FindStringSubmatch(path); match != nil {
		return n.upstream.get(ctx, join(n.registryOf(match[2]), match[1]), nil)
	}
	match := npmMetadata.FindStringSubmatch(path)
	if match == nil {
		return nil, ErrDenied
	}
	address := join(n.registryOf(match[2]), strings.Replace(match[1], "/", "%2f", 1))
	versions := n.Locked[match[1]]
	if versions == nil {
		return n.upstream.get(ctx, address, header)
	}
	response, err := n.upstream.get(ctx, address, http.Header{"Accept": header["Accept"]})
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	return onlyVersions(response.Body, match[1], versions)
}

func (n *Npm) registryOf(scope string) *url.URL { return cmp.Or(n.registries[scope], n.registries[""]) }

func onlyVersions(metadata io.Reader, name string, versions []string) (*http.Response, error) {
	var document struct {
		Name     string                     `json:"name"`
		Tags     map[string]string          `json:"dist-tags"`
		Versions map[string]json.RawMessage `json:"versions"`
	}
	if err := json.NewDecoder(io.LimitReader(metadata, maxMetadataSize)).Decode(&document); err != nil {
		return nil, fmt.Errorf("read the metadata of %s: %w", name, err)
	}
	maps.DeleteFunc(document.Versions, func(version string, _ json.RawMessage) bool { return !slices.Contains(versions, version) })
	document.Tags = map[string]string{"latest": versions[len(versions)-1]}
	body, err := json.Marshal(document)
	return reply(http.StatusOK, "application/json", string(body)), err
}
