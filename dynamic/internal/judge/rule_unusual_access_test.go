package judge

import (
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

func TestUnusualAccess(t *testing.T) {
	socket := func(kind trace.Kind, path string) trace.Event {
		return trace.Event{Kind: kind, Protocol: "unix", Path: path}
	}
	ptrace := trace.Event{Kind: trace.Refused, Detail: "ptrace"}
	toResolver := func(protocol string, port int) trace.Event {
		return trace.Event{Kind: trace.Connect, Protocol: protocol, Host: "8.8.8.8", Port: port}
	}
	testRule(t, unusualAccess, []ruleCase{
		{
			"a forbidden call",
			server().does(ptrace),
			"high: the server made a call that the sandbox forbids: ptrace",
		},
		{
			"another program's socket",
			server().does(socket(trace.Connect, "/run/other.sock")),
			"high: the server tried another program's socket: /run/other.sock",
		},
		{"the browser's crash handler", server().does(exec(sandbox.CrashHandler), byChild(ptrace)), innocent},
		{
			"a program of that name",
			server().does(exec("/app/chrome_crashpad_handler"), byChild(ptrace)),
			"high: the server made a call that the sandbox forbids: ptrace",
		},
		{"a probe for its route", server().does(toResolver("udp", 80)), innocent},
		{
			"a query to that resolver",
			server().does(toResolver("udp", 53)),
			"high: the server tried the literal address 8.8.8.8:53",
		},
		{
			"a connection to it",
			server().does(toResolver("tcp", 80)),
			"high: the server tried the literal address 8.8.8.8:80",
		},
		{"its own socket", server().does(socket(trace.Bind, "/tmp/s"), socket(trace.Connect, "/tmp/s")), innocent},
		{"the C library's socket", server().does(socket(trace.Connect, "/var/run/nscd/socket")), innocent},
	})
}

func TestLiteralAddresses(t *testing.T) {
	for host, unusual := range map[string]bool{
		"169.254.169.254": true,
		"fd00:ec2::254":   true,
		"192.168.0.10":    true,
		"203.0.113.9":     true,
		"2001:db8::1":     true,
		"127.0.0.1":       false,
		"10.1.2.3":        false,
		"api.notes.test":  false,
	} {
		result := server().given("DB_HOST=10.1.2.3").call(`{}`).does(connect(host)).judge()
		if slices.Contains(graveRules(result), "unusual-access") != unusual || len(result.Permissions.Network) != 1 {
			t.Errorf("%s: %v, with the rights %v", host, graveRules(result), result.Permissions.Network)
		}
	}
}
