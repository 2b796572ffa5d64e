package snapshot

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
)

// Offer is an interpreter that can be had. Nothing is copied or fetched until it is taken.
type Offer struct {
	Version   string // the whole version, or else its start
	Origin    runtimes.Origin
	IsDefault bool // it is the one on the machine's PATH, or the one that the user has chosen
	Take      func(ctx context.Context, extraPrograms []string) (Runtime, error)
}

// condaLines are the release lines that are taken from conda-forge, best first: those with long support, from the
// oldest that still has it, and then those that are past it.
var condaLines = map[string][]string{
	runtimes.Node:   {"22", "24", "26", "20", "18"},
	runtimes.Python: {"3.13", "3.12", "3.14", "3.11", "3.10", "3.9", "3.8"},
}

// Offers lists where an interpreter can be had, best first: the machine's default, the configured images, the
// machine's others, and conda-forge's. An image comes before the default if it is of the same release line.
// conda-forge is asked for wanted first, then for the usual lines, and then for the further versions.
func (c Cache) Offers(ctx context.Context, name string, wanted runtimes.Spec, further []string) ([]Offer, error) {
	images := c.imageOffers(name)
	var offers []Offer
	usual, err := c.defaultOffer(ctx, name)
	if err == nil {
		line := runtimes.LineOf(name, usual.Version)
		for _, image := range images {
			if line.Covers(image.Version) {
				offers = append(offers, image)
			}
		}
		offers = append(offers, usual)
	} else if IsChosenByUser(name) {
		return nil, err
	}
	offers = slices.Concat(offers, images, c.otherMachineOffers(name))
	versions := slices.Concat(condaLines[name], further)
	if wanted.Name == name {
		versions = slices.Insert(versions, 0, wanted.Version)
	}
	for i, version := range versions {
		if slices.Contains(versions[:i], version) {
			continue
		}
		spec := runtimes.Spec{Name: name, Version: version}
		take := func(ctx context.Context, extra []string) (Runtime, error) { return c.condaRuntime(ctx, spec, extra) }
		offers = append(offers, Offer{Version: version, Origin: runtimes.CondaForge, Take: take})
	}
	return offers, nil
}

// IsChosenByUser reports whether VET_NODE or VET_PYTHON names the machine's interpreter.
func IsChosenByUser(name string) bool { return os.Getenv("VET_"+strings.ToUpper(name)) != "" }

func (c Cache) defaultOffer(ctx context.Context, name string) (Offer, error) {
	executable := DefaultNode()
	if name == runtimes.Python {
		executable = DefaultPython()
	}
	language, err := c.inspect(ctx, name, executable)
	take := func(ctx context.Context, extra []string) (Runtime, error) { return c.runtime(ctx, language, extra) }
	return Offer{Version: language.version, Origin: runtimes.Machine, IsDefault: true, Take: take}, err
}

func (c Cache) inspect(ctx context.Context, name, executable string) (interpreter, error) {
	if name == runtimes.Python {
		return c.hostPython(ctx, executable)
	}
	return hostNodeInterpreter(ctx, executable)
}

func (c Cache) imageOffers(name string) []Offer {
	var offers []Offer
	for _, key := range slices.Sorted(maps.Keys(c.Sources.Images)) {
		spec, err := runtimes.Parse(key)
		if err != nil || spec.Name != name {
			continue
		}
		// The host's programs need the host's C library, so an image gets none of them.
		take := func(ctx context.Context, _ []string) (Runtime, error) {
			return c.imageRuntime(ctx, spec, c.Sources.Images[key])
		}
		offers = append(offers, Offer{Version: spec.Version, Origin: runtimes.Image, Take: take})
	}
	return offers
}

func (c Cache) otherMachineOffers(name string) []Offer {
	var offers []Offer
	for _, found := range installedInterpreters(name) {
		take := func(ctx context.Context, extra []string) (Runtime, error) {
			language, err := c.inspect(ctx, name, found.executable)
			if err != nil {
				return Runtime{}, err
			}
			return c.runtime(ctx, language, extra)
		}
		offers = append(offers, Offer{Version: found.version, Origin: runtimes.Machine, Take: take})
	}
	return offers
}

// installed is an interpreter of the host, with the version that its path shows.
type installed struct {
	executable, version string
	line                int // 22 for Node.js 22.1.0, and 13 for Python 3.13
}

// versionInPath matches …/python3.12 and …/v22.1.0/bin/node, and captures the version and its line.
var versionInPath = map[string]*regexp.Regexp{
	runtimes.Python: regexp.MustCompile(`/python(3\.(\d+))$`),
	runtimes.Node:   regexp.MustCompile(`/v?((\d+)\.\d+\.\d+)(?:/installation)?/bin/node$`),
}

// installedInterpreters returns those that version managers have installed, and the versioned ones on the PATH,
// newest line first. It returns none if the user has chosen one.
func installedInterpreters(name string) []installed {
	if IsChosenByUser(name) {
		return nil
	}
	var found []installed
	for _, pattern := range installPatterns(name) {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if match := versionInPath[name].FindStringSubmatch(file); match != nil && filepath.IsAbs(file) {
				line, _ := strconv.Atoi(match[2])
				found = append(found, installed{executable: file, version: match[1], line: line})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b installed) int { return cmp.Compare(b.line, a.line) })
	return found
}

func installPatterns(name string) []string {
	home, _ := os.UserHomeDir()
	if name == runtimes.Node {
		return []string{
			cmp.Or(os.Getenv("NVM_DIR"), home+"/.nvm") + "/versions/node/*/bin/node",
			home + "/.local/share/fnm/node-versions/*/installation/bin/node",
			home + "/.volta/tools/image/node/*/bin/node",
		}
	}
	patterns := []string{
		cmp.Or(os.Getenv("PYENV_ROOT"), home+"/.pyenv") + "/versions/*/bin/python3.*",
		home + "/.local/share/uv/python/*/bin/python3.*",
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		patterns = append(patterns, folder+"/python3.*")
	}
	return patterns
}
