package server

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/wire"
)

// routeDoc is what the OpenAPI description says of a route.
type routeDoc struct {
	summary      string
	query        []string
	body, reply  reflect.Type
	takesArchive bool
}

// pathParameter matches "{reference}" in "/entries/{reference}/diff".
var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// getOpenAPI makes the API's description from the routes themselves, so that the two cannot differ.
func (s *Service) getOpenAPI(*call, none) (object, error) {
	paths := map[string]object{}
	named := schemas{}
	for _, r := range s.apiRoutes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		operation, err := describeOperation(r, named)
		if err != nil {
			return nil, err
		}
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = operation
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": "vet", "version": "1"},
		"servers": []object{{"url": s.URL}},
		"paths":   paths,
		"components": object{
			"schemas":         named,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, nil
}

// describeOperation returns the description of one route, and adds the schemas that it refers to to named.
func describeOperation(r route, named schemas) (object, error) {
	responses, err := describeResponses(r.doc.reply, named)
	if err != nil {
		return nil, err
	}
	security := []object{}
	if r.role != access.Anyone {
		security = append(security, object{"token": []access.Role{r.role}})
	}
	operation := object{
		"summary":    r.doc.summary,
		"parameters": describeParameters(r),
		"security":   security,
		"responses":  responses,
	}
	switch {
	case r.doc.takesArchive:
		operation["requestBody"] = object{"required": true, "content": object{"application/x-tar": object{}}}
	case !isNone(r.doc.body):
		content, err := named.content(r.doc.body)
		if err != nil {
			return nil, err
		}
		operation["requestBody"] = object{"required": true, "content": content}
	}
	return operation, nil
}

func describeParameters(r route) []object {
	text := object{"type": "string"}
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(r.pattern, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": text})
	}
	for _, name := range r.doc.query {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	return parameters
}

func describeResponses(reply reflect.Type, named schemas) (object, error) {
	problem, err := named.content(reflect.TypeFor[wire.Problem]())
	if err != nil {
		return nil, err
	}
	success := object{"description": "Done"}
	if !isNone(reply) {
		if success["content"], err = named.content(reply); err != nil {
			return nil, err
		}
	}
	return object{"200": success, "default": object{"description": "409 is a refusal", "content": problem}}, nil
}

// schemas holds the JSON schemas of the API's structs, by the names of their Go types.
type schemas map[string]*jsonschema.Schema

// content describes a body of some type. A struct is added to the schemas and referred to. Any other type is any JSON.
func (s schemas) content(t reflect.Type) (object, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	reference := object{}
	if t.Kind() == reflect.Struct {
		schema, err := inferSchema(t)
		if err != nil {
			return nil, err
		}
		s[t.Name()] = schema
		reference["$ref"] = "#/components/schemas/" + t.Name()
	}
	return object{"application/json": object{"schema": reference}}, nil
}

func inferSchema(t reflect.Type) (*jsonschema.Schema, error) {
	encodedOtherwise := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: encodedOtherwise})
	if err != nil {
		return nil, err
	}
	loosen(schema)
	return schema, nil
}

// loosen makes a schema allow for the fields that a later release will add, and for a map that is null.
func loosen(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	} else if schema.Type == "object" {
		schema.Type = ""
		schema.Types = []string{"null", "object"}
	}
	for _, property := range schema.Properties {
		loosen(property)
	}
	loosen(schema.Items)
}
