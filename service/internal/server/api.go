package server

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"

	"vet.invalid/vet/internal/text/jsonsize"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

func (s *Service) apiRoutes() []route {
	read := s.readRole()
	return []route{
		apiRoute("GET /openapi.json", access.Anyone, s.getOpenAPI, "This description"),
		apiRoute("GET /keys", access.Anyone, s.listKeys, "The public keys, oldest first"),
		apiRoute("GET /me", access.Reader, getCaller, "Who the token names"),

		apiRoute("GET /entries", read, s.listEntries, "List entries").
			withQuery("search", "status", "package", "contents", "offset", "limit"),
		apiRoute("GET /entries/{reference}", read, s.getReport,
			"An entry's report. A reference is NAME, NAME@VERSION, NAME@sha256:PREFIX or #ID"),
		apiRoute("GET /entries/{reference}/evidence/{kind}", read, s.getEvidence,
			"An entry's trace, cyclonedx or spdx"),
		apiRoute("GET /entries/{reference}/diff", read, s.getDiff,
			"What changed since another entry, or the one signed last").withQuery("from"),
		apiRoute("GET /entries/{reference}/approval", read, s.getApproval,
			"Verify an entry, and give its approval"),
		apiRoute("POST /entries/{reference}/decisions", access.Admin, s.postDecision,
			"Approve, reject, revoke, waive or unwaive"),
		apiRoute("POST /comparisons", read, s.compare,
			"Compare a dry run's report with what is approved. Nothing is stored"),

		apiRoute("POST /uploads", access.Submitter, s.upload, "Upload a tar archive, to submit").withArchiveBody(),
		apiRoute("POST /submissions", access.Submitter, s.submit, "Queue a target for vetting"),
		apiRoute("GET /submissions/{id}", access.Reader, s.getSubmission, "How far a submission has got"),
		apiRoute("POST /rescans", access.Admin, s.postRescan, "Re-scan, and answer when that is done"),

		apiRoute("GET /audit/export", access.Admin, s.exportLog,
			"Signed records, one on each line, and a signed closing").withQuery("server", "user", "since", "until"),
		apiRoute("GET /audit/checkpoint", access.Admin, s.getCheckpoint, "A signed note of the last record"),
		apiRoute("POST /audit/verifications", access.Admin, s.verifyLog, "Verify the whole log"),
		apiRoute("POST /audit/spools", access.Reader, s.countersign, "Countersign a gateway's records"),

		apiRoute("GET /tokens", access.Admin, s.listTokens, "List the tokens in force"),
		apiRoute("POST /tokens", access.Admin, s.createToken, "Make a token"),
		apiRoute("DELETE /tokens/{id}", access.Admin, s.revokeToken, "Revoke a token"),
	}
}

// none stands for the body of a request that has no JSON in it, and for a reply that is empty or that its handler
// has written itself.
type none struct{}

func isNone(t reflect.Type) bool {
	return t == reflect.TypeFor[none]()
}

// apiRoute returns a route under the API's prefix that takes and gives JSON.
// The types of its handler go into the OpenAPI description.
func apiRoute[Body, Reply any](
	pattern string, role access.Role, serve func(*call, Body) (Reply, error), summary string,
) route {
	doc := &routeDoc{summary: summary, body: reflect.TypeFor[Body](), reply: reflect.TypeFor[Reply]()}
	serveJSON := func(c *call) error {
		var body Body
		if !isNone(doc.body) {
			if err := decodeBody(c.Body, &body); err != nil {
				return err
			}
		}
		reply, err := serve(c, body)
		if err != nil || isNone(doc.reply) {
			return err
		}
		return c.writeJSON(reply)
	}
	method, path, _ := strings.Cut(pattern, " ")
	return route{pattern: method + " " + wire.Prefix + path, role: role, serve: serveJSON, doc: doc}
}

// withQuery names the query parameters that a route of the API reads.
func (r route) withQuery(names ...string) route {
	r.doc.query = names
	return r
}

// withArchiveBody says that a route of the API takes a tar archive, which may be larger than other bodies.
func (r route) withArchiveBody() route {
	r.doc.takesArchive = true
	return r
}

// bodyLimits bound what a body takes once it is decoded. A report holds a surface, which can nest 200 deep itself.
var bodyLimits = jsonsize.Limits{Depth: 250, Values: 250_000}

// decodeBody reads JSON, and refuses a field that the API does not know.
func decodeBody(body io.Reader, into any) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if err := bodyLimits.Check(text); err != nil {
		return statusError{http.StatusRequestEntityTooLarge, "the body is refused: " + err.Error()}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return operations.Mistakef("the body is not the JSON that this takes: %s", safetext.Clip(err.Error(), 300))
	}
	return nil
}
