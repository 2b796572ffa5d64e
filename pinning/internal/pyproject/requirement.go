package pyproject

import (
	"fmt"
	"regexp"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"
)

var (
	nameSeparators = regexp.MustCompile(`[-_.]+`)
	validName      = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	// requirementParts matches `mcp[cli] >=1.2`, and captures the name, the extras and the rest.
	requirementParts = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*([@(<>=!~;].*)?$`)
	// markerAfterURL matches the semicolon that ends a URL. One with no space beside it is part of the URL.
	markerAfterURL = regexp.MustCompile(`\s;|;\s`)
	// plainRequirement matches `mcp[cli] >=1.2,<2 ; python_version >= "3.10"`: a name, extras, versions and
	// environment markers. It admits no URL, path or option: those would make pip run code.
	plainRequirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*\s*` +
		`(\[[\w\s,.-]*\])?\s*` +
		`(\(?\s*[<>=!~][\w\s<>=!~,.*+-]*\)?)?\s*` +
		`(;[\w\s<>=!~.,'"()*+-]*)?$`)
	// archiveName matches notes-1.0.tar.gz, which looks like a name, but which pip takes for a file.
	archiveName = regexp.MustCompile(`(?i)^[^<>=;@]*\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)\s*($|[\[;])`)
)

// NormalName returns the one spelling by which an index knows a name: notes-mcp for Notes_.MCP.
func NormalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}

// IsName reports whether text can be the name of a package or of an extra.
func IsName(text string) bool { return validName.MatchString(text) }

// Requirement is a dependency as PEP 508 writes it: `mcp[cli] >=1.2 ; os_name == "posix"`, or `mcp @ URL`.
type Requirement struct {
	Name       string   // normal
	Extras     []string // as written: pip before 23.3 tells pdf_export from pdf-export
	Specifiers string
	URL        string
	Marker     string
}

// ParseRequirement reports whether text starts with a package's name, as opposed to a path or a URL.
func ParseRequirement(text string) (Requirement, bool) {
	parts := requirementParts.FindStringSubmatch(text)
	if parts == nil || archiveName.MatchString(text) {
		return Requirement{}, false
	}
	r := Requirement{Name: NormalName(parts[1]), Extras: splitExtras(parts[2])}
	if reference, isDirect := strings.CutPrefix(parts[3], "@"); isDirect {
		r.URL, r.Marker = cutMarker(reference)
		return r, true
	}
	specifiers, marker, _ := strings.Cut(parts[3], ";")
	r.Specifiers = strings.Trim(specifiers, "() \t")
	r.Marker = strings.TrimSpace(marker)
	return r, true
}

// cutMarker parts a path or a URL from the marker that may follow it.
func cutMarker(text string) (location, marker string) {
	parts := append(markerAfterURL.Split(text, 2), "")
	return strings.TrimSpace(parts[0]), strings.TrimSpace(parts[1])
}

func splitExtras(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// String returns the requirement for pip, which is never given a URL.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	text += r.Specifiers
	if r.Marker != "" {
		text += "; " + r.Marker
	}
	return text
}

// CheckRequirements refuses any requirement that is more than a name, extras, versions and a marker.
func CheckRequirements(requirements []string) error {
	for _, requirement := range requirements {
		if !plainRequirement.MatchString(requirement) || archiveName.MatchString(requirement) {
			return fmt.Errorf("the requirement %q is not a package of the index\n"+
				"  next: write it as NAME, NAME>=VERSION or NAME @ URL", withoutLogin(requirement))
		}
	}
	return nil
}

// Satisfies reports whether a version meets specifiers such as ">=1.2,<2". What it cannot parse, it leaves for pip
// to judge.
func Satisfies(version, specifiers string) bool {
	parsed, versionErr := pep440.Parse(version)
	wanted, specifiersErr := pep440.NewSpecifiers(specifiers)
	if specifiers == "" || versionErr != nil || specifiersErr != nil {
		return true
	}
	return wanted.Check(parsed)
}

// CompareVersions orders two versions as pip does, or as text if it cannot parse them.
func CompareVersions(a, b string) int {
	first, firstErr := pep440.Parse(a)
	second, secondErr := pep440.Parse(b)
	if firstErr != nil || secondErr != nil {
		return strings.Compare(a, b)
	}
	return first.Compare(second)
}
