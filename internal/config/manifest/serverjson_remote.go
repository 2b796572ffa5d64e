package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// registryRemote is a hosted server. Its URL and its headers may have variables, as in https://{region}.example.com.
type registryRemote struct {
	URL       string
	Headers   []registryInput
	Variables map[string]registryInput
}

// address returns the URL with each variable's default.
func (r registryRemote) address() (string, error) {
	address := r.URL
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		value := r.Variables[name].givenValue()
		if value == "" && strings.Contains(address, "{"+name+"}") {
			command := []string{"vet", "submit", r.URL}
			for _, header := range r.headerLines() {
				command = append(command, "--header", header)
			}
			return "", fmt.Errorf("its URL needs your own value for {%s}\n  next: put that into %s",
				safetext.Line(name), safetext.Line(safetext.ShellWords(command...)))
		}
		address = strings.ReplaceAll(address, "{"+name+"}", value)
	}
	return address, nil
}

// givenValue is empty where each user has their own.
func (i registryInput) givenValue() string {
	if i.IsSecret {
		return ""
	}
	return cmp.Or(i.Value, i.Default, cmp.Or(i.Choices...))
}

// headerLines returns the headers that are not optional, as in "X-Key: ${API_KEY}".
func (r registryRemote) headerLines() []string {
	var lines []string
	for _, header := range r.Headers {
		if header.IsRequired || header.Value != "" {
			lines = append(lines, header.Name+": "+r.template(header))
		}
	}
	return lines
}

var placeholder = regexp.MustCompile(`\$?\{[\w.-]+\}`)

// template returns a header's value, with a reference in place of each part that a user must give.
func (r registryRemote) template(header registryInput) string {
	if !placeholder.MatchString(header.Value) {
		return cmp.Or(header.givenValue(), reference(header.Name))
	}
	// Many authors do not declare a variable, and mean it all the same.
	return placeholder.ReplaceAllStringFunc(header.Value, func(found string) string {
		name := strings.Trim(found, "${}")
		return cmp.Or(header.Variables[name].givenValue(), r.Variables[name].givenValue(), reference(name))
	})
}

var notInVariableName = regexp.MustCompile(`\W`)

func reference(name string) string {
	return "${" + strings.ToUpper(notInVariableName.ReplaceAllString(name, "_")) + "}"
}
