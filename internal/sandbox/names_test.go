package sandbox

import (
	"fmt"
	"net/netip"
	"testing"
)

// specialBlocks are IANA's special-purpose IPv4 blocks, with multicast, from which guards make their lists.
var specialBlocks = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
	"192.0.2.0/24", "192.31.196.0/24", "192.52.193.0/24", "192.88.99.0/24", "192.168.0.0/16", "192.175.48.0/24",
	"198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
}

func noneIsTaken(netip.Addr) bool { return false }

func TestNameBlocksArePublic(t *testing.T) {
	for _, block := range NameBlocks {
		if block != block.Masked() {
			t.Errorf("%s does not start at its first address", block)
		}
		for _, special := range specialBlocks {
			if block.Overlaps(netip.MustParsePrefix(special)) {
				t.Errorf("%s overlaps %s", block, special)
			}
		}
	}
}

func TestEachNameGetsAnAddressOfItsOwn(t *testing.T) {
	taken := map[netip.Addr]bool{}
	for i := range 20_000 {
		address := AddressFor(fmt.Sprint("host", i, ".test"), func(a netip.Addr) bool { return taken[a] })
		if taken[address] || !IsOwnAddress(address) || address.IsLoopback() {
			t.Fatalf("name %d got %s", i, address)
		}
		taken[address] = true
	}
}

func TestANameKeepsItsAddressUnlessThatIsTaken(t *testing.T) {
	first := AddressFor("notes.test", noneIsTaken)
	again := AddressFor("notes.test", noneIsTaken)
	other := AddressFor("notes.test", func(a netip.Addr) bool { return a == first })
	if again != first || other == first {
		t.Errorf("got %s, %s and %s", first, again, other)
	}
}

func TestNamesUnderLocalhostStayLoopback(t *testing.T) {
	for name, want := range map[string]bool{"app.localhost": true, "localhost.test": false, "notlocalhost": false} {
		if address := AddressFor(name, noneIsTaken); address.IsLoopback() != want {
			t.Errorf("%s got %s", name, address)
		}
	}
}
