package egress

import (
	"net/netip"
	"testing"
	"time"
)

func TestWhichAddressesAnApprovedNameMayResolveTo(t *testing.T) {
	rights := Rights{Private: []string{"db.corp.test"}}
	for text, public := range map[string]bool{
		"203.0.113.9":          true,
		"2001:db8::1":          true,
		"64:ff9b::203.0.113.9": true,

		"127.0.0.1":              false,
		"::1":                    false,
		"0.0.0.0":                false,
		"10.1.2.3":               false,
		"172.16.0.1":             false,
		"192.168.0.1":            false,
		"100.100.100.200":        false,
		"169.254.169.254":        false,
		"::ffff:169.254.169.254": false,
		"64:ff9b::10.0.0.1":      false,
		"2002:a9fe:a9fe::1":      false,
		"fd00:ec2::254":          false,
		"fe80::1%eth0":           false,
		"224.0.0.1":              false,
	} {
		address := netip.MustParseAddr(text)
		if err := rights.checkAddress("api.notes.test", address); (err == nil) != public {
			t.Errorf("%s: %v", text, err)
		}
		if err := rights.checkAddress("db.corp.test", address); err != nil {
			t.Errorf("%s, for a host that is approved as private: %v", text, err)
		}
	}
}

func TestWhatARightCovers(t *testing.T) {
	now := time.Now()
	rights := Rights{
		Network: []string{"API.notes.test:443", "*.cdn.test:443", "*:80", "10.1.2.3:5432", "old.test:443"},
		Expires: map[string]time.Time{"network=old.test:443": now},
	}
	for destination, allowed := range map[route]bool{
		{host: "api.notes.test", port: 443}: true,
		{host: "a.cdn.test", port: 443}:     true,
		{host: "any.test", port: 80}:        true,
		{host: "10.1.2.3", port: 5432}:      true,

		{host: "api.notes.test", port: 22}:    false,
		{host: "x.api.notes.test", port: 443}: false,
		{host: "evilcdn.test", port: 443}:     false,
		{host: "169.254.169.254", port: 80}:   false,
		{host: "old.test", port: 443}:         false,
		{host: "localhost", port: 80}:         false,
	} {
		if rights.allows(destination.host, destination.port, now) != allowed {
			t.Errorf("%s is allowed: %v", destination, !allowed)
		}
	}
}

func TestAccessEndsWithTheLastRightThatCoversIt(t *testing.T) {
	now := time.Now()
	rights := Rights{
		Network: []string{"a.cdn.test:443", "*.cdn.test:443", "notes.test:443"},
		Expires: map[string]time.Time{
			"network=a.cdn.test:443": now.Add(time.Hour),
			"network=*.cdn.test:443": now.Add(2 * time.Hour),
			"exec=git":               now.Add(3 * time.Hour),
		},
	}
	if got := rights.nextExpiry("a.cdn.test", 443, now); !got.Equal(now.Add(2 * time.Hour)) {
		t.Errorf("access ends after %s", got.Sub(now))
	}
	if got := rights.nextExpiry("notes.test", 443, now); !got.IsZero() {
		t.Errorf("a lasting right ends after %s", got.Sub(now))
	}
}
