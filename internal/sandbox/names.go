package sandbox

import (
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"slices"
	"strings"
)

// NameBlocks hold the addresses that names resolve to inside a sandbox, where they lead to its own loopback device.
// They are blocks of large clouds and CDNs: a server's guard against request forgery accepts them, and real names
// resolve there too.
var NameBlocks = []netip.Prefix{
	netip.MustParsePrefix("3.208.0.0/12"),
	netip.MustParsePrefix("13.32.0.0/15"),
	netip.MustParsePrefix("18.64.0.0/14"),
	netip.MustParsePrefix("20.40.0.0/13"),
	netip.MustParsePrefix("34.96.0.0/12"),
	netip.MustParsePrefix("35.184.0.0/13"),
	netip.MustParsePrefix("52.0.0.0/12"),
	netip.MustParsePrefix("54.144.0.0/12"),
	netip.MustParsePrefix("104.16.0.0/13"),
	netip.MustParsePrefix("151.101.0.0/16"),
}

// localBlock holds the addresses of the names under localhost, which are loopback on every machine.
var localBlock = netip.MustParsePrefix("127.128.0.0/9")

// Localhost is the address of the name localhost.
var Localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// nameSeed keeps a server from working out which address a name would get.
var nameSeed = maphash.MakeSeed()

// IsOwnAddress reports whether a server's sandbox takes what is sent to an address, without having to claim it.
func IsOwnAddress(address netip.Addr) bool {
	isInBlock := func(block netip.Prefix) bool { return block.Contains(address) }
	return address.IsLoopback() || slices.ContainsFunc(NameBlocks, isInBlock)
}

// AddressFor makes up the address of a name, passing over those that are taken.
// As a rule, a name gets the same one in every sandbox of this process.
func AddressFor(name string, isTaken func(netip.Addr) bool) netip.Addr {
	var hash maphash.Hash
	hash.SetSeed(nameSeed)
	for {
		_, _ = hash.WriteString(name + ".")
		address := drawAddress(name, hash.Sum64())
		lastByte := address.As4()[3]
		if lastByte != 0 && lastByte != 255 && !isTaken(address) {
			return address
		}
	}
}

// drawAddress picks a block with one half of a random number, and an address in it with the other.
func drawAddress(name string, random uint64) netip.Addr {
	block := NameBlocks[(random>>32)%uint64(len(NameBlocks))]
	if strings.HasSuffix(name, ".localhost") {
		block = localBlock
	}
	address := block.Addr().As4()
	offset := uint32(random) >> block.Bits()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+offset)
	return netip.AddrFrom4(address)
}
