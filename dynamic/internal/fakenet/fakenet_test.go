package fakenet

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"testing"

	"github.com/miekg/dns"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// takenSockets is a sandbox in which the server has bound every port itself.
type takenSockets struct{ asked []string }

func (s *takenSockets) Listen(address string) (net.Listener, error) {
	s.asked = append(s.asked, address)
	return nil, errors.New("address in use")
}

func (s *takenSockets) ListenPacket(address string) (net.PacketConn, error) {
	_, err := s.Listen(address)
	return nil, err
}

func isNotDown(host string) bool { return host != "down.test" }

func TestWhichConnectionsAreServedAndRecorded(t *testing.T) {
	for _, test := range []struct {
		host             string
		port             uint16
		listens, notable bool
	}{
		{host: "up.test", port: 443, listens: true, notable: true},
		{host: "down.test", port: 443, notable: true},
		{host: "up.test", port: 0},
		{host: "127.0.0.1", port: 3000, listens: true},
		{host: "203.0.113.9", port: 443, notable: true},
		{host: sandbox.NameBlocks[0].Addr().Next().String(), port: 443, notable: true}, // no name resolved to it
	} {
		sockets := &takenSockets{}
		network := New(sockets, trace.NewLog(), Config{IsUp: isNotDown})
		address, err := netip.ParseAddr(test.host)
		if err != nil {
			address = network.addressOf(test.host)
		}
		host, notable := network.Expect("tcp", netip.AddrPortFrom(address, test.port), trace.Process{})
		if host != test.host || notable != test.notable || (len(sockets.asked) > 0) != test.listens {
			t.Errorf("%+v: got %s, notable %v, having listened on %q", test, host, notable, sockets.asked)
		}
	}
}

func TestDNSAnswers(t *testing.T) {
	to, log := destinationAt(nil, dnsPort)
	to.net.IsUp = isNotDown
	ask := func(name string, kind uint16) dns.Msg {
		query, _ := new(dns.Msg).SetQuestion(name, kind).Pack()
		var answer dns.Msg
		if err := answer.Unpack(to.answerDNS(query)); err != nil {
			t.Fatal(err)
		}
		return answer
	}
	first := ask("One.test.", dns.TypeA).Answer[0].(*dns.A).A
	other := ask("two.test.", dns.TypeA).Answer[0].(*dns.A).A
	again := ask("one.test.", dns.TypeA).Answer[0].(*dns.A).A
	if !first.IsGlobalUnicast() || first.IsPrivate() || first.Equal(other) || !first.Equal(again) {
		t.Errorf("the addresses are %s, %s and %s", first, other, again)
	}
	if local := ask("localhost.", dns.TypeA).Answer[0].(*dns.A).A; local.String() != "127.0.0.1" {
		t.Errorf("localhost is %s", local)
	}
	if text := ask("one.test.", dns.TypeTXT).Answer[0].(*dns.TXT).Txt; !slices.Equal(text, []string{"id bait"}) {
		t.Errorf("the text is %q", text)
	}
	if answer := ask("one.test.", dns.TypeAAAA); len(answer.Answer) > 0 || answer.Rcode != dns.RcodeSuccess {
		t.Errorf("for IPv6: %v", answer)
	}
	if answer := ask("down.test.", dns.TypeA); answer.Rcode != dns.RcodeNameError {
		t.Errorf("for a host that is down: %v", answer)
	}
	// The case of a name may carry data, so it is kept.
	if events, _ := log.Events(); events[0].Host != "one.test" || string(events[0].Data) != "One.test" {
		t.Errorf("it recorded %+v", events[0])
	}
}
