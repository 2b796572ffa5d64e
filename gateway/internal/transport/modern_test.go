package transport

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

func TestAModernRequestIsHeldToItsHeaders(t *testing.T) {
	l := newTestListener(t)
	const meta = `"_meta":{"` + jsonrpc.RevisionKey + `":"2026-07-28","` + jsonrpc.CapabilitiesKey + `":{}}`
	const call = meta + `,"name":"é","arguments":{"a":4}`
	const named = "Mcp-Method:tools/call Mcp-Name:=?base64?w6k=?= "
	for _, c := range []struct{ method, params, headers, want string }{
		{"tools/call", call, named + "Mcp-Param-A:4.0", `200 event: message`},
		{"tools/call", call, named + "Mcp-Param-A:5", `400 {"jsonrpc":"2.0","id":1,"error":{"code":-32020`},
		{"tools/call", call, named, "400"},
		{"tools/call", call, "Mcp-Method:tools/call Mcp-Name:=?base64?!?= Mcp-Param-A:4", "400"},
		{"tools/list", meta, "", "400"},
		{"tools/list", meta, "Mcp-Method:tools/list Mcp-Protocol-Version:2025-11-25", "400"},
		{"tools/list", meta, "Mcp-Protocol-Version:", "200"},
		{"tools/list", "", "Mcp-Method:tools/list", `400 {"jsonrpc":"2.0","id":1,"error":{"code":-32602`},
		{"initialize", meta, "Mcp-Method:initialize", "404"},
		{"initialize", "", "", "200"},
		{"unknown", meta, "Mcp-Method:unknown", `404 {"error":{"code":-32601`},
	} {
		body := fmt.Sprintf(`{"id":1,"method":%q,"params":{%s}}`, c.method, c.params)
		request := httptest.NewRequest("POST", "/mcp", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer ann's token")
		for header := range strings.FieldsSeq("Mcp-Protocol-Version:2026-07-28 " + c.headers) {
			name, value, _ := strings.Cut(header, ":")
			request.Header.Set(name, value)
		}
		response := httptest.NewRecorder()
		l.ServeHTTP(response, request)
		if got := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %q: got %s", body, c.headers, got)
		}
	}
}
