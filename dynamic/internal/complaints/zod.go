package complaints

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// zodIssue is an issue as zod 3 or zod 4 writes it.
type zodIssue struct {
	Code        string
	Path        []any
	Expected    any
	Options     []any // zod 3
	Values      []any // zod 4
	Validation  any   // zod 3
	Format      string
	Type        string // zod 3
	Origin      string // zod 4
	Minimum     float64
	Keys        []string
	UnionErrors []struct{ Issues []zodIssue } // zod 3, with whole paths
	Errors      [][]zodIssue                  // zod 4, with paths from the union on
}

var issueListStart = regexp.MustCompile(`\[\s*\{\s*"`)

// zodIssues reads the list of issues that zod puts, as JSON, inside its message.
func zodIssues(text string) []Complaint {
	start := issueListStart.FindStringIndex(text)
	if start == nil {
		return nil
	}
	var issues []zodIssue
	_ = json.NewDecoder(strings.NewReader(text[start[0]:])).Decode(&issues) // whatever could be read will do
	return fromIssues(nil, issues)
}

func fromIssues(base []string, issues []zodIssue) []Complaint {
	var found []Complaint
	for _, issue := range issues {
		found = append(found, issue.complaints(base)...)
	}
	return found
}

// complaints turns an issue into complaints. Of a union it takes the first member.
func (z zodIssue) complaints(base []string) []Complaint {
	path := slices.Clone(base)
	for _, step := range z.Path {
		path = append(path, fmt.Sprint(step))
	}
	switch {
	case len(z.UnionErrors) > 0:
		return fromIssues(base, z.UnionErrors[0].Issues)
	case len(z.Errors) > 0:
		return fromIssues(path, z.Errors[0])
	case len(z.Options)+len(z.Values) > 0:
		return []Complaint{{Path: path, Options: slices.Concat(z.Options, z.Values)}}
	}
	switch z.Code {
	case "invalid_type":
		return []Complaint{expecting(path, fmt.Sprint(z.Expected))}
	case "invalid_literal":
		return []Complaint{{Path: path, Options: []any{z.Expected}}}
	case "invalid_string", "invalid_format", "invalid_date":
		validation, _ := z.Validation.(string)
		return []Complaint{{Path: path, Type: String, Format: cmp.Or(validation, z.Format, "date")}}
	case "too_small":
		return []Complaint{{Path: path, Type: typeNamed(z.Type + z.Origin), Minimum: max(z.Minimum, 1)}}
	case "unrecognized_keys":
		var found []Complaint
		for _, key := range z.Keys {
			found = append(found, Complaint{Path: append(slices.Clone(path), key), Unwanted: true})
		}
		return found
	}
	return nil
}

// expecting reads what is expected at a path: a type, or values in quotes.
func expecting(path []string, expected string) Complaint {
	if options := quotedIn(expected); len(options) > 0 {
		return Complaint{Path: path, Options: options}
	}
	complaint := Complaint{Path: path, Type: typeNamed(expected)}
	if lower := strings.ToLower(expected); complaint.Type == String && !strings.HasPrefix(lower, "str") {
		complaint.Format = lower
	}
	return complaint
}
