package proxy

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/ini.v1"
)

// npmVariable matches ${TOKEN} and ${TOKEN?} in an npmrc.
var npmVariable = regexp.MustCompile(`\$\{(\w+)\??\}`)

// npmSettings merges the global file, the user's file and the environment, as npm does.
func npmSettings() map[string]string {
	environment := npmEnvironment()
	node, _ := exec.LookPath("node")
	globalFile := cmp.Or(environment["globalconfig"], filepath.Join("/", node, "../../etc/npmrc"))
	userFile := cmp.Or(environment["userconfig"], inHome(".npmrc"))
	settings := readINI("", "/etc/npmrc", globalFile, userFile)
	for key, value := range settings {
		settings[key] = npmVariable.ReplaceAllStringFunc(value, func(reference string) string {
			return os.Getenv(strings.Trim(reference, "${?}"))
		})
	}
	maps.Copy(settings, environment)
	return settings
}

// npmEnvironment returns the settings that variables make: NPM_CONFIG_HTTPS_PROXY sets https-proxy.
func npmEnvironment() map[string]string {
	const prefix = "npm_config_"
	settings := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(strings.ToLower(name), prefix) || value == "" {
			continue
		}
		key := name[len(prefix):]
		if !strings.HasPrefix(key, "//") { // a key such as //host/:_authToken is taken as it is written
			key = strings.ReplaceAll(strings.ToLower(key), "_", "-")
		}
		settings[key] = value
	}
	return settings
}

// pipSettings are the host's settings that say how to reach a Python package index.
type pipSettings struct {
	index        string
	extraIndexes []string
	proxy        string
	caFile       string
}

// readPipSettings reads pip's files and variables, and uv's variables for the index.
func readPipSettings() pipSettings {
	files := []string{
		"/etc/xdg/pip/pip.conf",
		"/etc/pip.conf",
		inHome(".pip/pip.conf"),
		cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")) + "/pip/pip.conf",
		os.Getenv("PIP_CONFIG_FILE"),
	}
	global := readINI("global", files...)
	install := readINI("install", files...)
	setting := func(key string) string {
		underscored := strings.ReplaceAll(key, "-", "_")
		variable := os.Getenv("PIP_" + strings.ToUpper(underscored))
		return cmp.Or(variable, install[key], install[underscored], global[key], global[underscored])
	}
	uvIndex := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"))
	return pipSettings{
		index:        cmp.Or(setting("index-url"), uvIndex, "https://pypi.org/simple/"),
		extraIndexes: strings.Fields(setting("extra-index-url")),
		proxy:        setting("proxy"),
		caFile:       setting("cert"),
	}
}

// readINI returns one section's settings; later files win, and missing ones are skipped.
func readINI(section string, files ...string) map[string]string {
	options := ini.LoadOptions{
		KeyValueDelimiters:         "=",
		SkipUnrecognizableLines:    true,
		IgnoreInlineComment:        true,
		AllowPythonMultilineValues: section != "", // pip's files have sections, and npm's have none
	}
	settings := map[string]string{}
	for _, file := range files {
		if parsed, err := ini.LoadSources(options, file); err == nil {
			maps.Copy(settings, parsed.Section(section).KeysHash())
		}
	}
	return settings
}

// netrcLogins reads the host's .netrc, which pip and go both honour.
func netrcLogins() map[string]string {
	text, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), inHome(".netrc")))
	return parseNetrc(string(text))
}

// parseNetrc turns each "machine HOST login USER password SECRET" into an entry for upstream.authorization.
// The default login is left out, since it would go to any host.
func parseNetrc(text string) map[string]string {
	logins := map[string]string{}
	var machine, login string
	words := strings.Fields(text)
	for len(words) >= 2 {
		keyword := words[0]
		value := words[1]
		consumed := 2
		switch keyword {
		case "machine":
			machine = value
		case "login":
			login = value
		case "password":
			if machine != "" {
				logins["//"+machine+"/"] = basicAuth(login, value)
			}
		case "default":
			machine = ""
			consumed = 1
		default:
			consumed = 1
		}
		words = words[consumed:]
	}
	return logins
}

func inHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, name)
}
