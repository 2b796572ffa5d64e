package server

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
)

type object = map[string]any

// operation is what the OpenAPI description says of a route.
type operation struct {
	summary      string
	query        []string
	body, reply  reflect.Type
	takesArchive bool
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// describe makes the description of the routes themselves, so that the two cannot differ.
func (s *Service) describe() (object, error) {
	paths, types := map[string]object{}, schemas{named: object{}}
	for _, r := range s.apiRoutes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = r.doc.describe(path, r.role, &types)
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "vet", "version": "1"}, "servers": []object{{"url": s.URL}}, "paths": paths,
		"components": object{"schemas": types.named, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, types.err
}

func (o *operation) describe(path string, role access.Role, types *schemas) object {
	parameters, text := []object{}, object{"type": "string"}
	for _, name := range pathParameter.FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, object{"name": name[1], "in": "path", "required": true, "schema": text})
	}
	for _, name := range o.query {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	done := object{"description": "Done"}
	described := object{"summary": o.summary, "parameters": parameters, "security": []object{}, "responses": object{
		"200": done, "default": object{"description": "409 is a refusal", "content": types.content(reflect.TypeFor[desk.Problem]())},
	}}
	if role != access.Anyone {
		described["security"] = []object{{"token": []access.Role{role}}}
	}
	if o.reply != reflect.TypeFor[none]() {
		done["content"] = types.content(o.reply)
	}
	if o.takesArchive {
		described["requestBody"] = object{"required": true, "content": object{"application/x-tar": object{}}}
	} else if o.body != reflect.TypeFor[none]() {
		described["requestBody"] = object{"required": true, "content": types.content(o.body)}
	}
	return described
}

type schemas struct {
	named object
	err   error
}

func (s *schemas) content(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema := object{}
	if t.Kind() == reflect.Struct {
		inferred, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[json.RawMessage](): {}, reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"}, reflect.TypeFor[[]byte](): {Type: "string", ContentEncoding: "base64"},
		}})
		s.named[t.Name()], s.err, schema["$ref"] = loosened(inferred), cmp.Or(s.err, err), "#/components/schemas/"+t.Name()
	}
	return object{"application/json": object{"schema": schema}}
}

// loosened allows for the fields that a later release will add, and for a map that is null.
func loosened(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema == nil {
		return nil
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	} else if schema.Type == "object" {
		schema.Type, schema.Types = "", []string{"null", "object"}
	}
	for _, inner := range schema.Properties {
		loosened(inner)
	}
	loosened(schema.Items)
	return schema
}
