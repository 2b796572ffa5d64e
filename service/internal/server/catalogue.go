package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
)

// The MCP registry's read API. Some clients refuse a schema that is newer than this one.
const (
	serverSchema = "https://static.modelcontextprotocol.io/schemas/2025-09-29/server.schema.json"
	namespace    = "internal.vet/"
)

func (s *Service) catalogueRoutes() (routes []route) {
	role := map[bool]access.Role{true: access.Reader, false: access.Anyone}[s.OpenTo == OpenToNothing]
	forAnySite := func(serve func(*call) error) func(*call) error {
		return func(c *call) error {
			c.w.Header().Set("Access-Control-Allow-Origin", "*")
			c.w.Header().Set("Access-Control-Allow-Methods", "GET, OPTIONS")
			c.w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
			return serve(c)
		}
	}
	return []route{
		{pattern: "GET /v0.1/servers", role: role, serve: forAnySite(s.listServers)},
		{pattern: "GET /v0.1/servers/{name}/versions", role: role, serve: forAnySite(s.showServer)},
		{pattern: "GET /v0.1/servers/{name}/versions/{version}", role: role, serve: forAnySite(s.showServer)},
		{pattern: "OPTIONS /v0.1/", serve: forAnySite(func(*call) error { return nil })},
	}
}

func (s *Service) listServers(c *call) error {
	offset, offsetErr := number(c, "cursor", 0, 1<<30)
	limit, limitErr := number(c, "limit", 30, 100)
	since, err := desk.ParseTime(c.FormValue("updated_since"))
	if err = cmp.Or(offsetErr, limitErr, err); err != nil {
		return err
	}
	q := registry.Query{
		Text: strings.TrimPrefix(c.FormValue("search"), namespace), Status: reports.Approved, Since: since.Format(time.RFC3339), Offset: offset, Limit: limit, OnePerVersion: true,
	}
	if q.Version = c.FormValue("version"); q.Version == "latest" {
		q.Version, q.InUse = "", true
	}
	page, err := s.page(c, q)
	if err != nil {
		return err
	}
	return s.writeServers(c, page.Entries, map[bool]string{true: fmt.Sprint(offset + limit)}[page.More])
}

func (s *Service) showServer(c *call) error {
	plain, ours := strings.CutPrefix(c.PathValue("name"), namespace)
	q := registry.Query{Repository: "servers/" + plain, Status: reports.Approved, OnePerVersion: true, InUse: c.PathValue("version") == "latest"}
	listed, err := s.deskOf(c.User).List(c.Context(), q)
	listed = slices.DeleteFunc(listed, func(e desk.Listed) bool {
		return !slices.Contains([]string{"", "latest", versionOf(e)}, c.PathValue("version"))
	})
	switch {
	case err != nil:
		return err
	case len(listed) == 0 || !ours:
		return failure{http.StatusNotFound, "no such server is approved"}
	case c.PathValue("version") == "":
		return s.writeServers(c, listed, "")
	}
	server, err := s.serverOf(c, listed[0])
	if err != nil {
		return err
	}
	return writeJSON(c.w, server)
}

func (s *Service) writeServers(c *call, listed []desk.Listed, cursor string) error {
	servers, metadata := []object{}, object{"count": len(listed)}
	for _, e := range listed {
		server, err := s.serverOf(c, e)
		if err != nil {
			return err
		}
		servers = append(servers, server)
	}
	if cursor != "" {
		metadata["nextCursor"] = cursor
	}
	return writeJSON(c.w, object{"servers": servers, "metadata": metadata})
}

func versionOf(e desk.Listed) string { return cmp.Or(e.Version, "0.0.0") }

// serverOf names no upstream package, and no image either: a client would start that by itself.
func (s *Service) serverOf(c *call, e desk.Listed) (object, error) {
	inUse, err := s.Registry.FindSigned(c.Context(), e.Name)
	var arguments []object
	for _, word := range []string{"run", "--registry", s.URL, e.Name + "@" + e.Image} {
		arguments = append(arguments, object{"type": "positional", "value": word, "valueHint": word})
	}
	server := object{
		"$schema": serverSchema, "name": namespace + path.Base(registry.RepositoryOf(e.Name)), "title": safetext.Clip(e.Name, 97), "version": versionOf(e),
		"description": safetext.Clip(safetext.Shown(cmp.Or(e.Description, e.Name)), 97),
		"packages": []object{{
			"registryType": "vet", "runtimeHint": "vet", "identifier": e.Name, "version": versionOf(e), "transport": object{"type": "stdio"}, "runtimeArguments": arguments,
		}},
	}
	if s.GatewayURL != "" && inUse.ID == e.ID {
		server["remotes"] = []object{{
			"type": "streamable-http", "url": strings.TrimSuffix(s.GatewayURL, "/") + "/mcp/" + url.PathEscape(e.Name),
			"headers": []object{{"name": "Authorization", "isRequired": true, "isSecret": true, "description": "Bearer, and your token for the gateway"}},
		}}
	}
	return object{"server": server, "_meta": object{"io.modelcontextprotocol.registry/official": object{
		"status": "active", "publishedAt": e.DecidedAt, "updatedAt": e.DecidedAt, "isLatest": inUse.ID == e.ID,
	}}}, err
}
