package site

import "testing"

func TestSiteAndOwner(t *testing.T) {
	for _, c := range []struct{ host, site, owner string }{
		{"api.notes.test", "notes.test", "notes"},
		{"api.example.co.uk", "example.co.uk", "example"},
		{"bucket.s3.amazonaws.com", "bucket.s3.amazonaws.com", "amazonaws"},
		{"localhost", "localhost", "localhost"},
	} {
		if got := Of(c.host); got != c.site {
			t.Errorf("Of(%q) = %q, want %q", c.host, got, c.site)
		}
		if got := Owner(c.host); got != c.owner {
			t.Errorf("Owner(%q) = %q, want %q", c.host, got, c.owner)
		}
	}
	if got := Of("203.0.113.9"); got != "203.0.113.9" {
		t.Errorf("the site of an address is %q", got)
	}
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		host                  string
		isAddress, isLoopback bool
	}{
		{"127.0.0.1", true, true},
		{"::1", true, true},
		{"203.0.113.9", true, false},
		{"localhost", false, false},
		{"127.0.0.1.notes.test", false, false},
	} {
		if IsAddress(c.host) != c.isAddress || IsLoopback(c.host) != c.isLoopback {
			t.Errorf("%s: address %t, loopback %t", c.host, IsAddress(c.host), IsLoopback(c.host))
		}
	}
}
