package oauth

import (
	"net/netip"
	"testing"
)

func TestWhereMetadataMaySendVet(t *testing.T) {
	const hosted, local = "https://mcp.corp.test/mcp", "http://localhost:3000/mcp"
	for _, c := range []struct {
		typed, named string
		want         bool
	}{
		{hosted, "https://login.vendor.test/authorize", true},
		{hosted, "http://login.vendor.test/authorize", false},
		{hosted, "https://user:word@login.vendor.test/", false},
		{hosted, "file:///etc/passwd", false},
		{hosted, "javascript:alert(1)", false},
		{hosted, "--no-sandbox", false},
		{hosted, "https://169.254.169.254/", false},
		{hosted, "https://10.0.0.1/", false},
		{hosted, "https://[::ffff:10.0.0.1]/", false},
		{hosted, "http://127.0.0.1:8080/", false},
		{hosted, "https://admin.localhost/", false},
		{local, "http://127.0.0.1:3001/token", true},
		{local, "https://192.168.0.1/", false},
		{"https://10.0.0.1/mcp", "https://10.0.0.1:8443/", true},
		{"https://10.0.0.1/mcp", "http://10.0.0.1/", false},
	} {
		if err := hostsOf(c.typed).checkURL(c.named); (err == nil) != c.want {
			t.Errorf("%s names %s: got %v", c.typed, c.named, err)
		}
	}
}

func TestOnlyAHostThatWasTypedMayResolveToAPrivateAddress(t *testing.T) {
	typed := hostsOf("https://MCP.corp.test/mcp")
	private := netip.MustParseAddr("10.1.2.3")
	if typed.checkAddress("mcp.corp.test", private) != nil || typed.checkAddress("wiki.corp.test", private) == nil {
		t.Error("the wrong host may be private")
	}
}
