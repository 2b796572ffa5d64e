package dynamic

import (
	"io"
	"net/netip"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// listeningGuard listens wherever a server dials port 443.
type listeningGuard struct {
	testing.TB
	cage *Cage
}

func (g listeningGuard) Reach(_ string, to netip.AddrPort) {
	if to.Port() != 443 {
		return
	}
	listener, err := g.cage.Listen(to)
	if err != nil {
		g.Errorf("listen at %s: %v", to, err)
		return
	}
	g.Cleanup(func() { _ = listener.Close() })
}

func (listeningGuard) Bind(uint16)         {}
func (listeningGuard) Blocked(_, _ string) {}

func TestWallKeepsTheAddressesOfNamesInsideAndNoPrivilegeForIt(t *testing.T) {
	address := sandbox.AddressFor("notes.test", func(netip.Addr) bool { return false }).String()
	inEverySandbox(t, func(w wall) {
		if w.Kind == sandbox.Wasm {
			return // it has no sockets
		}
		spec := w.spec("dial tcp "+address+":443", "dial tcp "+address+":22", "interfaces", "read /proc/self/status")
		cage, err := w.NewCage(w.Context(), spec, box.Unlogged{})
		if err != nil {
			w.Fatal(err)
		}
		defer cage.Close(0)
		_, output, err := cage.Start(listeningGuard{TB: w, cage: cage})
		if err != nil {
			w.Fatal(err)
		}
		all, _ := io.ReadAll(output)
		printed := strings.Split(string(all)+"\f\f\f", "\f") // long enough even if the probe stopped early
		if printed[0] != "ok" || !strings.Contains(printed[1], "refused") || printed[2] != "lo ok" {
			w.Errorf("it printed %q", printed[:3])
		}
		status := printed[3]
		for _, set := range []string{"Inh", "Prm", "Eff", "Bnd"} {
			if !strings.Contains(status, "Cap"+set+":\t0000000000000000") {
				w.Errorf("it has capabilities in Cap%s: %s", set, status)
			}
		}
		if strings.Contains(status, "Uid:\t0\t") {
			w.Errorf("it is root: %s", status)
		}
	})
}

func TestWallTakesAGrantedAddressInside(t *testing.T) {
	granted := netip.MustParseAddrPort("203.0.113.9:5432")
	inEverySandbox(t, func(w wall) {
		if w.Kind == sandbox.Wasm {
			return // it has no sockets
		}
		spec := w.spec()
		spec.Addresses = []netip.Addr{granted.Addr()}
		cage, err := w.NewCage(w.Context(), spec, box.Unlogged{})
		if err != nil {
			w.Fatal(err)
		}
		defer cage.Close(0)
		listener, err := cage.Listen(granted)
		if err != nil {
			w.Fatalf("the proxy cannot answer at %s: %v", granted, err)
		}
		_ = listener.Close()
	})
}
