package npmfile

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// yarnEntry is one block of a yarn.lock. Yarn 2 and later put a colon after each key, and "resolution" in place of
// the next two lines.
//
//	"lib@^1", "other@npm:lib@^1.2":
//	  version "1.2.3"
//	  resolved "https://registry.test/lib/-/lib-1.2.3.tgz#SHA1"
//	  integrity sha512-…
//	  dependencies:
//	    ms "^2"
type yarnEntry struct {
	descriptors  []string
	fields       map[string]string
	dependencies map[string]string
}

// yarnLine captures the indentation, the key and the value of a line in a block.
var yarnLine = regexp.MustCompile(`^( +)("[^"]*"|[^\s:]+):?\s*(.*)$`)

func parseYarnLock(text []byte) (Lock, error) {
	entries, err := splitYarnLock(string(text))
	if err != nil {
		return Lock{}, err
	}
	lock := Lock{byDescriptor: map[string]string{}}
	for _, entry := range entries {
		locked := entry.locked()
		for _, written := range entry.descriptors {
			name, asked := splitName(written)
			lock.byDescriptor[descriptor(name, asked)] = locked.exactAs(name)
		}
	}
	for _, entry := range entries {
		locked := entry.locked()
		for name, asked := range entry.dependencies {
			locked.Dependencies[name] = lock.byDescriptor[descriptor(name, asked)]
		}
		// A patched package has a second entry, for what is patched. Yarn's own patches only serve Plug'n'Play.
		isPatch := strings.HasPrefix(locked.Source.Text, "patch:")
		lock.Patches = lock.Patches || isPatch && !strings.Contains(locked.Source.Text, "builtin<")
		if !isPatch && locked.Name != "__metadata" && locked.Source.Text != "workspace:." {
			lock.Packages = append(lock.Packages, locked)
		}
	}
	return lock, nil
}

// descriptor returns a key that is the same for lib@^1 and lib@npm:^1.
func descriptor(name, asked string) string { return name + "@" + strings.TrimPrefix(asked, "npm:") }

func splitYarnLock(text string) ([]yarnEntry, error) {
	var entries []yarnEntry
	var section string
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(line, " \t")
		if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
			continue
		}
		if header, isHeader := strings.CutSuffix(line, ":"); isHeader && line[0] != ' ' {
			descriptors := strings.Split(strings.ReplaceAll(header, `"`, ""), ", ")
			entries = append(entries, yarnEntry{descriptors, map[string]string{}, map[string]string{}})
			continue
		}
		match := yarnLine.FindStringSubmatch(line)
		if match == nil || len(entries) == 0 {
			return nil, fmt.Errorf("line %d is not part of an entry", i+1)
		}
		entry := entries[len(entries)-1]
		key := strings.Trim(match[2], `"`)
		value := strings.Trim(match[3], `"`)
		if len(match[1]) == 2 {
			section = key
			entry.fields[key] = value
		} else if section == "dependencies" || section == "optionalDependencies" {
			entry.dependencies[key] = value
		}
	}
	return entries, nil
}

func (e yarnEntry) locked() Locked {
	name, written := splitName(cmp.Or(e.fields["resolution"], e.descriptors[0]))
	written, parameters, _ := strings.Cut(written, "::")
	options, _ := url.ParseQuery(parameters)
	locked := Locked{
		Name:         name,
		Version:      e.fields["version"],
		Integrity:    e.fields["integrity"],
		Source:       ParseSpec(written),
		Dependencies: map[string]string{},
	}
	if locked.Source.Kind == Registry {
		locked.Name = locked.Source.RealName(name)
	}
	resolved := cmp.Or(e.fields["resolved"], options.Get("__archiveUrl"))
	if resolved == "" {
		return locked
	}
	locked.Source = ParseSpec(resolved)
	_, fragment, _ := strings.Cut(resolved, "#")
	if sum, _ := hex.DecodeString(fragment); len(sum) > 0 && locked.Integrity == "" && locked.Source.Kind == URL {
		locked.Integrity = "sha1-" + base64.StdEncoding.EncodeToString(sum)
	}
	return locked
}
