package pyproject

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxRequirementsFiles bounds the files that one requirements.txt can include, directly or not.
const maxRequirementsFiles = 50

var (
	// hashOption matches " --hash=sha256:ab12".
	hashOption      = regexp.MustCompile(`\s*--hash[= ]sha256:(\w+)`)
	trailingComment = regexp.MustCompile(`(^|\s)#.*`)
	// fileOption matches "-r a.txt", "-ra.txt" and "--requirement=a.txt", and captures the option and its value.
	fileOption = regexp.MustCompile(`(?:^|\s)(--[\w-]+|-\w)(?:[=\s]*("[^"]*"|'[^']*'|[^\s-]\S*))?`)
	// editableOption matches the start of "-e ../lib".
	editableOption = regexp.MustCompile(`^(?:-e|--editable)[=\s]*`)
	// trailingExtras matches the end of "../lib[cli]", and captures the list.
	trailingExtras = regexp.MustCompile(`\[([\w\s,.-]*)\]$`)
)

// requirementsFile is a file in pip's format.
type requirementsFile struct {
	place
	isConstraints bool // it only bounds the versions of what others ask for
}

// addRequirementsTxt reads requirements.txt, and the files that it includes.
func (r *reader) addRequirementsTxt() error {
	first := requirementsFile{place: r.at(r.folder, "requirements.txt")}
	if !r.has(first.file) {
		return nil
	}
	return r.addRequirementsFile(first, nil)
}

// addRequirementsFile reads one file. above are those that include it.
func (r *reader) addRequirementsFile(file requirementsFile, above []string) error {
	r.requirementsFiles++
	if slices.Contains(above, file.file) || r.requirementsFiles > maxRequirementsFiles {
		return faultIn(file.file, errors.New("requirements files include each other too deeply"))
	}
	text, err := r.read(file.file)
	if err != nil {
		return err
	}
	return r.addLines(file, logicalLines(string(text)), above)
}

func (r *reader) addLines(file requirementsFile, lines, above []string) error {
	for _, line := range lines {
		if !strings.HasPrefix(line, "-") || editableOption.MatchString(line) {
			r.addRequirementLine(file, withoutEditable(line))
			continue
		}
		for _, option := range fileOption.FindAllStringSubmatch(line, -1) {
			if err := r.addOption(file, option[1], strings.Trim(option[2], `"'`), above); err != nil {
				return err
			}
		}
	}
	return nil
}

// logicalLines returns the lines that say something, with those that a backslash continues joined.
func logicalLines(text string) []string {
	var lines []string
	var joined strings.Builder
	for line := range strings.Lines(text + "\n\n") {
		line = strings.TrimRight(trailingComment.ReplaceAllString(line, ""), " \t\n")
		start, continues := strings.CutSuffix(line, `\`)
		joined.WriteString(start)
		if continues {
			continue
		}
		if whole := strings.TrimSpace(joined.String()); whole != "" {
			lines = append(lines, whole)
		}
		joined.Reset()
	}
	return lines
}

// withoutEditable returns a line without its "-e". What follows that is a path, even if it looks like a name.
func withoutEditable(line string) string {
	rest := editableOption.ReplaceAllString(line, "")
	if requirement, isNamed := ParseRequirement(rest); rest != line && isNamed && requirement.URL == "" {
		return "./" + rest
	}
	return rest
}

// addOption takes an option that says what to install or from where, and passes over any other.
func (r *reader) addOption(file requirementsFile, option, value string, above []string) error {
	// pip takes the start of a long option for the whole of it.
	is := func(short, long string) bool {
		return option == short || len(option) > len("--no-") && strings.HasPrefix(long, option)
	}
	beside := place{tree: r.tree, dir: path.Dir(file.file), file: file.file}
	switch {
	case is("-r", "--requirement"), is("-c", "--constraint"):
		included := file
		included.file = beside.resolve(value)
		included.isConstraints = file.isConstraints || is("-c", "--constraint")
		if !r.has(included.file) {
			return fmt.Errorf("%s includes %q, which is not among the submitted files\n"+
				"  next: submit a folder that holds both", file.file, withoutLogin(value))
		}
		return r.addRequirementsFile(included, append(slices.Clone(above), file.file))
	case is("-i", "--index-url"), option == "--pypi-url":
		r.addDefaultIndex(beside, value)
	case is("-f", "--find-links"), is("", "--extra-index-url"):
		r.addIndex(beside, value)
	case is("", "--no-index"):
		r.noIndex = true
	}
	return nil
}

// addRequirementLine takes a line such as "mcp==1.2 --hash=sha256:ab12" or "../lib[cli]".
func (r *reader) addRequirementLine(file requirementsFile, line string) {
	var hashes []string
	for _, match := range hashOption.FindAllStringSubmatch(line, -1) {
		hashes = append(hashes, match[1])
	}
	line = hashOption.ReplaceAllString(line, "")
	if reference, isReference := file.parseReferenceLine(line); isReference {
		reference.source.Hashes = append(reference.source.Hashes, hashes...)
		line = r.addReference(reference, file.isConstraints)
	} else if requirement, _ := ParseRequirement(line); len(hashes) > 0 {
		r.Hashes[requirement.Name] = append(r.Hashes[requirement.Name], hashes...)
	}
	switch {
	case line == "":
	case file.isConstraints:
		r.Constraints = append(r.Constraints, line)
	default:
		r.Requirements = append(r.Requirements, line)
	}
}

// addReference notes a line's source. It returns the requirement that is left, if the package's name is known.
func (r *reader) addReference(line referenceLine, isConstraint bool) string {
	if r.isOwnFolder(line.source) {
		r.OwnExtras = append(r.OwnExtras, line.extras...)
		return ""
	}
	name := line.name
	if name == "" {
		name = nameAt(line.source)
	}
	if name != "" {
		r.addSource(name, line.source)
		return Requirement{Name: name, Extras: line.extras, Marker: line.source.Marker}.String()
	}
	if !isConstraint {
		r.Unnamed = append(r.Unnamed, UnnamedRequirement{Source: line.source, Extras: line.extras})
	}
	return ""
}

func (r *reader) isOwnFolder(source Source) bool {
	return source.Kind == Path && source.Location == r.folder
}

// referenceLine is a requirement that has a path or a URL.
type referenceLine struct {
	name   string // normal, or empty if the line does not say
	extras []string
	source Source
}

// parseReferenceLine reports whether a line has a path or a URL, with or without a name.
func (p place) parseReferenceLine(line string) (referenceLine, bool) {
	requirement, isNamed := ParseRequirement(line)
	if isNamed && requirement.URL != "" {
		source, _ := p.reference(requirement.URL)
		source.Marker = requirement.Marker
		return referenceLine{name: requirement.Name, extras: requirement.Extras, source: source}, true
	}
	location, marker := cutMarker(line)
	isLocation := strings.ContainsAny(location, `/\:`) || strings.HasPrefix(location, ".") ||
		archiveName.MatchString(location)
	if isNamed || !isLocation {
		return referenceLine{}, false
	}
	var reference referenceLine
	if match := trailingExtras.FindStringSubmatch(location); match != nil {
		reference.extras = splitExtras(match[1])
		location = strings.TrimSuffix(location, match[0])
	}
	source, egg := p.reference(strings.Trim(location, `"'`))
	source.Marker = marker
	reference.source = source
	if named, hasEgg := ParseRequirement(egg); hasEgg {
		reference.name = named.Name
		reference.extras = append(reference.extras, named.Extras...)
	} else if strings.HasSuffix(source.Location, ".whl") {
		reference.name = PackageOfFile(path.Base(source.Location))
	}
	return reference, true
}
