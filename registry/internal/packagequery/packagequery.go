// Package packagequery reads a search for a package as people copy one from an advisory or a lock file.
// What it cannot read is an error, since an empty result would be taken for an all-clear.
package packagequery

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/anchore/packageurl-go"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry/internal/refusal"
)

const (
	maxLength = 500
	advice    = "write one package, as in lodash, lodash@4.17.20, lodash@<4.17.21 or pkg:npm/lodash@4.17.20"
)

var (
	// nameAndVersions takes apart "@acme/notes@^1", "notes[cli]>=1,<2" and "notes 1.2".
	nameAndVersions = regexp.MustCompile(`^(@?\w[\w.+/-]*)(?:\[[\w, .-]*\])?(?:\s*@|\s+|$|([<>=!~^]))\s*(.*)$`)
	registryPrefix  = regexp.MustCompile(`(?i)^(npm|pypi|go):\s*`)
	advisoryID      = regexp.MustCompile(`(?i)^((CVE|MAL|PYSEC|GO)-\d{4}-\d+|GHSA(-\w{4}){3})$`)
	// installedPrefix matches the start of a key in a lock file, as in "node_modules/a/node_modules/b".
	installedPrefix = regexp.MustCompile(`^.*node_modules/`)
	// fileName takes apart "notes-1.2.3" and "notes-1.2.3.tgz".
	fileName = regexp.MustCompile(`^(@?[\w./-]+?)-(\d+\.\d+\.\d[\w.+-]*?)(?:\.tgz|\.tar\.gz|-[\w.]+-\w+-[\w.]+\.whl)?$`)
	// typeset holds what a web page or a word processor makes of a range.
	typeset = strings.NewReplacer("≤", "<=", "≥", ">=", "–", "-", "\u00a0", " ", "\u200b", "")
)

// Query is a package's name, and which of its versions are sought.
type Query struct {
	Name string

	ranges []versionRange // none for all versions
}

// Parse reads NAME, NAME@VERSION, a name with versions and ranges of npm's or pip's, or a package URL.
func Parse(text string) (Query, error) {
	text = strings.Trim(strings.TrimSpace(typeset.Replace(text)), "\"'`“”‘’")
	if len(text) > maxLength {
		return Query{}, refusal.Mistakef("a search for a package may have %d bytes; %s", maxLength, advice)
	}
	if advisoryID.MatchString(text) {
		return Query{}, refusal.Mistakef("%s is an advisory; search for the package and versions that it names", text)
	}
	name, versions, err := split(text)
	if err != nil {
		return Query{}, refusal.Mistakef("%q cannot be searched for: %v; %s", safetext.Clip(text, 80), err, advice)
	}
	q := Query{Name: name}
	if versions == "" {
		return q, nil
	}
	for _, alternative := range alternatives(versions) {
		parsed, isReadable := parseRange(alternative)
		if !isReadable {
			return Query{}, refusal.Mistakef("%q is not a version or a range; %s", safetext.Clip(versions, 80), advice)
		}
		q.ranges = append(q.ranges, parsed)
	}
	return q, nil
}

func split(text string) (name, versions string, err error) {
	if strings.HasPrefix(strings.ToLower(text), "pkg:") {
		return splitPackageURL(text)
	}
	text = installedPrefix.ReplaceAllString(registryPrefix.ReplaceAllString(text, ""), "")
	parts := nameAndVersions.FindStringSubmatch(fileName.ReplaceAllString(text, "$1@$2"))
	if parts == nil || strings.HasSuffix(parts[1], "/") {
		return "", "", errors.New("it does not start with a package's name")
	}
	isOnlyScope := strings.HasPrefix(parts[1], "@") && !strings.Contains(parts[1], "/")
	if isOnlyScope {
		return "", "", errors.New("it names only a scope")
	}
	return parts[1], parts[2] + parts[3], nil
}

// splitPackageURL returns the name under which a bill of materials has the package.
// The namespace is a part of that on npm and in Go. Elsewhere it is a distribution or a group.
func splitPackageURL(text string) (name, version string, err error) {
	purl, err := packageurl.FromString(text)
	if err != nil {
		return "", "", err
	}
	if purl.Type != packageurl.TypeNPM && purl.Type != packageurl.TypeGolang {
		return purl.Name, purl.Version, nil
	}
	return strings.Trim(purl.Namespace+"/"+purl.Name+"/"+purl.Subpath, "/"), purl.Version, nil
}

// Admits reports whether a version is among those that are sought.
// One that cannot be compared with a range is, so that a person gets to judge it.
func (q Query) Admits(version string) bool {
	return len(q.ranges) == 0 || slices.ContainsFunc(q.ranges, func(r versionRange) bool { return r.admits(version) })
}
