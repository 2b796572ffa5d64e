package server

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
)

func TestReleasedRoutesAreKept(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	var lines []string
	for _, r := range c.routes() {
		lines = append(lines, fmt.Sprintf("%s for the role %q", r.pattern, r.role))
		if r.doc == nil {
			continue
		}
		for _, parameter := range r.doc.query {
			lines = append(lines, r.pattern+" query "+parameter)
		}
		lines = append(lines, describedFields(r.pattern+" body", r.doc.body)...)
		lines = append(lines, describedFields(r.pattern+" reply", r.doc.reply)...)
	}

	// The catalogue has no types to describe, so its fields are taken from real replies.
	c.add(testenv.Submission(t, "notes", "1.0"), reports.Pass)
	for _, route := range whoMay[catalogue] {
		reply := c.want(http.StatusOK, c.ask(access.Reader, filledIn.Replace(route), ""))
		lines = append(lines, testenv.JSONFields(t, route+" reply", reply)...)
	}
	problem := c.want(http.StatusNotFound, c.ask(access.Reader, "GET /api/v1/entries/absent", ""))
	lines = append(lines, testenv.JSONFields(t, "an error", problem)...)

	testenv.KeepsPromises(t, "routes.txt", lines)
}

// describedFields returns a line for each field that the OpenAPI description gives a type.
func describedFields(path string, described reflect.Type) []string {
	named := schemas{}
	must(named.content(described))
	var lines []string
	for _, schema := range named {
		lines = append(lines, schemaFields(path, schema)...)
	}
	return lines
}

func schemaFields(path string, schema *jsonschema.Schema) []string {
	if schema == nil {
		return nil
	}
	kind := "any"
	for _, named := range slices.Concat(schema.Types, []string{schema.Type}) {
		if named != "" && named != "null" {
			kind = named
		}
	}
	lines := []string{path + " " + kind}
	for name, property := range schema.Properties {
		lines = append(lines, schemaFields(path+"."+name, property)...)
	}
	lines = append(lines, schemaFields(path+".*", schema.AdditionalProperties)...)
	return append(lines, schemaFields(path+"[]", schema.Items)...)
}
