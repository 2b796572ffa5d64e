package server

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
)

const (
	// serverSchema is not the newest, because some clients refuse a schema that is newer than this one.
	serverSchema = "https://static.modelcontextprotocol.io/schemas/2025-09-29/server.schema.json"
	namespace    = "internal.vet/"
	// maxServerText leaves room for an ellipsis within the 100 that the schema allows a title or a description.
	maxServerText = 97
)

// mcpRegistryRoutes returns the MCP registry's read API, through which clients browse the approved servers.
func (s *Service) mcpRegistryRoutes() []route {
	role := s.catalogueRole()
	return []route{
		{pattern: "GET /v0.1/servers", role: role, serve: allowAnyOrigin(s.listServers)},
		{pattern: "GET /v0.1/servers/{name}/versions", role: role, serve: allowAnyOrigin(s.listVersions)},
		{pattern: "GET /v0.1/servers/{name}/versions/{version}", role: role, serve: allowAnyOrigin(s.getVersion)},
		{pattern: "OPTIONS /v0.1/", role: access.Anyone, serve: allowAnyOrigin(func(*call) error { return nil })},
	}
}

// allowAnyOrigin adds the CORS headers that let a client in a browser read a handler's replies.
func allowAnyOrigin(serve handler) handler {
	return func(c *call) error {
		c.w.Header().Set("Access-Control-Allow-Origin", "*")
		c.w.Header().Set("Access-Control-Allow-Methods", "GET, OPTIONS")
		c.w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		return serve(c)
	}
}

func (s *Service) listServers(c *call) error {
	query, err := serversQuery(c)
	if err != nil {
		return err
	}
	page, err := s.pageOfEntries(c, query)
	if err != nil {
		return err
	}
	nextCursor := ""
	if page.More {
		nextCursor = strconv.Itoa(query.Offset + query.Limit)
	}
	return s.writeServers(c, page.Entries, nextCursor)
}

// serversQuery reads the parameters of a list of servers. A cursor is an offset.
func serversQuery(c *call) (registry.Query, error) {
	offset, err := c.number("cursor", 0, maxOffset)
	if err != nil {
		return registry.Query{}, err
	}
	limit, err := c.number("limit", 30, 100)
	if err != nil {
		return registry.Query{}, err
	}
	since, err := operations.ParseTime(c.FormValue("updated_since"))
	if err != nil {
		return registry.Query{}, err
	}
	query := registry.Query{
		Text:          strings.TrimPrefix(c.FormValue("search"), namespace),
		Status:        reports.Approved,
		Since:         since.Format(time.RFC3339),
		Offset:        offset,
		Limit:         limit,
		OnePerVersion: true,
		// A mirror that asks what is new must learn what is gone.
		OrRevoked: c.FormValue("updated_since") != "" || c.FormValue("include_deleted") == "true",
	}
	if version := c.FormValue("version"); version == "latest" {
		query.InUse = true
	} else {
		query.Version = version
	}
	return query, nil
}

func (s *Service) listVersions(c *call) error {
	versions, err := s.approvedVersions(c, "")
	if err != nil {
		return err
	}
	return s.writeServers(c, versions, "")
}

func (s *Service) getVersion(c *call) error {
	versions, err := s.approvedVersions(c, c.PathValue("version"))
	if err != nil {
		return err
	}
	server, err := s.describeServer(c, versions[0])
	if err != nil {
		return err
	}
	return c.writeJSON(server)
}

// approvedVersions returns at least one approved entry of the server that the path names, or an error.
// version picks one version, or is "latest" for the one in use, or empty for all.
func (s *Service) approvedVersions(c *call, version string) ([]operations.Listed, error) {
	name, inNamespace := strings.CutPrefix(c.PathValue("name"), namespace)
	listed, err := s.as(c.User).List(c.Context(), registry.Query{
		Repository:    "servers/" + name,
		Status:        reports.Approved,
		OnePerVersion: true,
		InUse:         version == "latest",
	})
	if err != nil {
		return nil, err
	}
	if version != "" && version != "latest" {
		listed = slices.DeleteFunc(listed, func(entry operations.Listed) bool { return versionOf(entry) != version })
	}
	if len(listed) == 0 || !inNamespace {
		return nil, statusError{http.StatusNotFound, "no such server is approved"}
	}
	return listed, nil
}

func (s *Service) writeServers(c *call, listed []operations.Listed, nextCursor string) error {
	servers := []object{}
	for _, entry := range listed {
		server, err := s.describeServer(c, entry)
		if err != nil {
			return err
		}
		servers = append(servers, server)
	}
	metadata := object{"count": len(listed)}
	if nextCursor != "" {
		metadata["nextCursor"] = nextCursor
	}
	return c.writeJSON(object{"servers": servers, "metadata": metadata})
}

// versionOf returns an entry's version, or one for an entry that has none, since the API needs it.
func versionOf(entry operations.Listed) string {
	return cmp.Or(entry.Version, "0.0.0")
}

// describeServer returns an entry as a server.json, with the registry's own notes on it.
func (s *Service) describeServer(c *call, entry operations.Listed) (object, error) {
	status := "deleted"
	isLatest := false
	if entry.Status == reports.Approved {
		inUse, err := s.Registry.FindSigned(c.Context(), entry.Name)
		if err != nil {
			return nil, err
		}
		status = "active"
		isLatest = inUse.ID == entry.ID
	}
	server := object{
		"$schema":     serverSchema,
		"name":        namespace + path.Base(registry.RepositoryOf(entry.Name)),
		"title":       safetext.Clip(entry.Name, maxServerText),
		"version":     versionOf(entry),
		"description": safetext.Clip(safetext.Masked(cmp.Or(entry.Description, entry.Name)), maxServerText),
		"packages":    []object{s.describePackage(entry)},
	}
	if s.GatewayURL != "" && isLatest {
		server["remotes"] = []object{s.describeRemote(entry)}
	}
	official := object{
		"status":      status,
		"publishedAt": entry.DecidedAt,
		"updatedAt":   entry.DecidedAt,
		"isLatest":    isLatest,
	}
	return object{"server": server, "_meta": object{"io.modelcontextprotocol.registry/official": official}}, nil
}

// describePackage says how to start an entry with vet run.
// It names no upstream package and no image, since a client would start those by itself, without the gateway.
func (s *Service) describePackage(entry operations.Listed) object {
	var arguments []object
	for _, word := range []string{"run", "--registry", s.URL, entry.Name + "@" + entry.Image} {
		arguments = append(arguments, object{"type": "positional", "value": word, "valueHint": word})
	}
	return object{
		"registryType":     "vet",
		"runtimeHint":      "vet",
		"identifier":       entry.Name,
		"version":          versionOf(entry),
		"transport":        object{"type": "stdio"},
		"runtimeArguments": arguments,
	}
}

// describeRemote says how to reach an entry at the company's gateway.
func (s *Service) describeRemote(entry operations.Listed) object {
	authorization := object{
		"name":        "Authorization",
		"isRequired":  true,
		"isSecret":    true,
		"description": "Bearer, and your token for the gateway",
	}
	return object{
		"type":    "streamable-http",
		"url":     strings.TrimSuffix(s.GatewayURL, "/") + "/mcp/" + url.PathEscape(entry.Name),
		"headers": []object{authorization},
	}
}
