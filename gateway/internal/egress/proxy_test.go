package egress

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"

	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
)

// watcher is a sandbox that opens no socket. It notes each that is asked for, and each refusal.
type watcher struct{ events []string }

func (w *watcher) Listen(address netip.AddrPort) (net.Listener, error) {
	w.events = append(w.events, "listen at "+address.String())
	return nil, errors.ErrUnsupported
}

func (w *watcher) ListenPacket(address netip.AddrPort) (net.PacketConn, error) {
	w.events = append(w.events, "serve DNS at "+address.String())
	return nil, errors.ErrUnsupported
}

func (w *watcher) decided(decision Decision) {
	if decision.Refusal != nil {
		w.events = append(w.events, decision.Destination+": "+decision.Refusal.Reason)
	}
	if decision.StayedInside {
		w.events = append(w.events, decision.Destination+" stayed inside")
	}
}

func newWatchedProxy(t *testing.T, rights Rights) (*Proxy, *watcher) {
	w := &watcher{}
	proxy := New(w, Config{Rights: rights, Decided: w.decided})
	t.Cleanup(proxy.Close)
	return proxy, w
}

// madeUp returns the address that a name gets if none is taken.
func madeUp(name string) string {
	return sandbox.AddressFor(name, func(netip.Addr) bool { return false }).String()
}

func TestANameNeverGetsAnAddressThatIsApprovedAsItself(t *testing.T) {
	approved := madeUp("notes.test")
	proxy, _ := newWatchedProxy(t, Rights{Network: []string{"notes.test:443", approved + ":443"}})
	if got := proxy.addressOf("notes.test"); got.String() == approved || !site.IsPublic(got) {
		t.Errorf("it got %s", got)
	}
}

func TestWhereTheProxyListens(t *testing.T) {
	rights := Rights{Network: []string{"notes.test:443", "localhost:5432", "localhost:3000"}}
	notes := madeUp("notes.test")
	unresolved := madeUp("other.test")
	for _, c := range []struct {
		protocol, to string
		want         []string
	}{
		{"tcp", notes + ":443", []string{"listen at " + notes + ":443"}},
		{"tcp", notes + ":22", []string{"notes.test:22: it is not approved"}},
		{"udp", notes + ":443", []string{"notes.test:443: only TCP is let out"}},
		{"udp", notes + ":0", nil},
		{"udp", "127.0.0.53:53", []string{"serve DNS at 127.0.0.53:53"}},
		{"tcp", "203.0.113.9:443", []string{"203.0.113.9:443: it is not approved"}},
		{"tcp", unresolved + ":443", []string{unresolved + ":443: it is not approved"}},
		{"tcp", "127.0.0.1:5432", []string{"listen at 127.0.0.1:5432"}},
		{"tcp", "127.0.0.1:3000", nil}, // It is the server's own port.
		{"tcp", "127.0.0.1:9999", []string{"127.0.0.1:9999 stayed inside"}},
		{"tcp", "127.0.0.1:41234", nil}, // The kernel may have picked it for the server.
	} {
		proxy, w := newWatchedProxy(t, rights)
		proxy.addressOf("notes.test")
		proxy.Bind(3000)
		proxy.Reach(c.protocol, netip.MustParseAddrPort(c.to))
		if !slices.Equal(w.events, c.want) {
			t.Errorf("%s to %s: got %q, want %q", c.protocol, c.to, w.events, c.want)
		}
	}
}

func TestOnlyApprovedNamesResolve(t *testing.T) {
	proxy, w := newWatchedProxy(t, Rights{Network: []string{"*.notes.test:443"}})
	for _, c := range []struct {
		name    string
		kind    uint16
		code    int
		address string
	}{
		{"a.notes.test.", dns.TypeA, dns.RcodeSuccess, madeUp("a.notes.test")},
		{"b.notes.test.", dns.TypeA, dns.RcodeSuccess, madeUp("b.notes.test")},
		{"A.Notes.test.", dns.TypeA, dns.RcodeSuccess, madeUp("a.notes.test")},
		{"a.notes.test.", dns.TypeTXT, dns.RcodeSuccess, ""},
		{"drop.test.", dns.TypeA, dns.RcodeNameError, ""},
	} {
		reply := proxy.answer(new(dns.Msg).SetQuestion(c.name, c.kind))
		address := ""
		if len(reply.Answer) > 0 {
			address = dns.Field(reply.Answer[0], 1)
		}
		if reply.Rcode != c.code || address != c.address {
			t.Errorf("%s: code %d, address %q", c.name, reply.Rcode, address)
		}
	}
	if !slices.Equal(w.events, []string{"drop.test: it is not approved"}) {
		t.Errorf("it reported %q", w.events)
	}
}

func TestWhichRequestsTakeARoute(t *testing.T) {
	now := time.Now()
	proxy, _ := newWatchedProxy(t, Rights{
		Network: []string{"notes.test:443"},
		Expires: map[string]time.Time{"network=notes.test:443": now.Add(time.Hour)},
	})
	notes := route{proxy: proxy, host: "notes.test", port: 443}
	const (
		otherHost = "its Host header was another host's"
		tunnel    = "it asked for a tunnel or an echo"
	)
	for _, c := range []struct {
		method, host, upgrade string
		after                 time.Duration
		want                  string
	}{
		{method: "GET", host: "Notes.test"},
		{method: "GET", host: "notes.test:443", upgrade: "websocket"},
		{method: "GET", host: "notes.test:8443", want: otherHost},
		{method: "GET", host: "drop.test", want: otherHost},
		{method: "GET", host: "localhost", want: otherHost},
		{method: "CONNECT", host: "notes.test", want: tunnel},
		{method: "TRACE", host: "notes.test", want: tunnel},
		{method: "GET", host: "notes.test", upgrade: "H2C", want: tunnel},
		{method: "GET", host: "notes.test", after: time.Hour, want: "its grant has expired"},
	} {
		request := &http.Request{Method: c.method, Host: c.host, Header: http.Header{"Upgrade": {c.upgrade}}}
		got := ""
		if refusal := notes.checkRequest(request, now.Add(c.after)); refusal != nil {
			got = refusal.Reason
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWhichTLSNamesAreAccepted(t *testing.T) {
	proxy, _ := newWatchedProxy(t, Rights{})
	for _, c := range []struct {
		host, name string
		accepted   bool
	}{
		{"notes.test", "Notes.test", true},
		{"notes.test", "drop.test", false},
		{"notes.test", "", false},
		{"127.0.0.1", "", true},
		{"127.0.0.1", "localhost", true},
		{"127.0.0.1", "drop.test", false},
	} {
		if err := (route{proxy: proxy, host: c.host}).checkServerName(c.name); (err == nil) != c.accepted {
			t.Errorf("%q for %s: %v", c.name, c.host, err)
		}
	}
}

func TestOnlyTheHostOfACredentialFileKeepsItsTLS(t *testing.T) {
	proxy, _ := newWatchedProxy(t, Rights{Credentials: map[string][]string{
		"~/.kube/config": {"cluster.test", "both.test"},
		"NOTES_TOKEN":    {"notes.test"},
	}})
	proxy.config.Credentials = []Credential{{Hosts: []string{"both.test"}}}
	for host, want := range map[string]bool{"cluster.test": true, "both.test": false, "notes.test": false} {
		if got := (route{proxy: proxy, host: host}).hasOwnTrust(); got != want {
			t.Errorf("%s keeps its TLS: %t", host, got)
		}
	}
}

func TestNoCredentialGoesOverPlainHTTP(t *testing.T) {
	proxy, _ := newWatchedProxy(t, Rights{})
	proxy.config.Credentials = []Credential{{Hosts: []string{"notes.test"}}}
	notes := route{proxy: proxy, host: "notes.test"}
	if len(newHTTPForwarder(notes, false).injected) != 0 || len(newHTTPForwarder(notes, true).injected) != 1 {
		t.Error("a credential must be put in over TLS, and only then")
	}
}

func TestASettingCanNameOnePlaceForPlainHTTP(t *testing.T) {
	proxy, _ := newWatchedProxy(t, Rights{})
	proxy.config.Credentials = []Credential{{Hosts: []string{"notes.test"}}}
	proxy.config.PlainHTTP = []string{"notes.test:8080"}
	for port, want := range map[uint16]int{8080: 1, 80: 0} {
		got := newHTTPForwarder(route{proxy: proxy, host: "notes.test", port: port}, false).injected
		if len(got) != want {
			t.Errorf("port %d is sent %v", port, got)
		}
	}
}

func TestAStandInThatGoesElsewhereIsNamed(t *testing.T) {
	proxy, _ := newWatchedProxy(t, Rights{})
	proxy.config.Credentials = []Credential{{Name: "KEY", StandIn: "STAND-IN", Hosts: []string{"notes.test"}}}
	request, _ := http.NewRequest(http.MethodGet, "https://any.test/", nil)
	request.SetBasicAuth("me", "STAND-IN")
	for host, want := range map[string]string{"notes.test": "", "other.test": "KEY"} {
		if got := newHTTPForwarder(route{proxy: proxy, host: host}, true).unbound(request); got != want {
			t.Errorf("%s: got %q", host, got)
		}
	}
}
