package confine

import (
	"context"
	"testing"
)

func TestOnlyTheAllowedHostsAndPorts(t *testing.T) {
	hosts := []string{"git.example.test", "*.cdn.test", "registry.test:5000", "mirror.*"}
	ctx := To(t.Context(), Bounds{Hosts: hosts})
	for address, allowed := range map[string]bool{
		"https://git.example.test/a":     true,
		"https://GIT.example.test:443/a": true,
		"ssh://git@git.example.test/a":   true,
		"https://a.cdn.test":             true,
		"http://registry.test:5000":      true,
		"https://mirror.test":            true,

		"https://git.example.test:8443":              false,
		"https://git.example.test@evil.test":         false,
		"https://git.example.test.evil.test":         false,
		"https://cdn.test":                           false,
		"https://a.cdn.test:22":                      false,
		"https://mirror.test:22":                     false,
		"http://registry.test":                       false,
		"http://169.254.169.254/":                    false,
		"file:///etc":                                false,
		"git://evil.test%3A22%2F@git.example.test/x": false,
		"ssh://git.example.test?@evil.test/x":        false,
		`https://evil.test\@git.example.test`:        false,
	} {
		if err := CheckURL(ctx, address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestConfinementFollowsTheContext(t *testing.T) {
	for _, ctx := range []context.Context{t.Context(), ForOwnUser(To(t.Context(), Bounds{}))} {
		if !Applies(ctx) || CheckURL(ctx, "https://any.test") == nil || CheckFiles(ctx) == nil {
			t.Error("a context that was given nothing may reach something")
		}
	}
	free := ForOwnUser(t.Context())
	if Applies(free) || CheckURL(free, "https://any.test") != nil || CheckFiles(free) != nil {
		t.Error("the machine's own user is confined")
	}
	confined := To(free, Bounds{})
	if !Applies(confined) || CheckURL(confined, "https://any.test") == nil || CheckFiles(confined) == nil {
		t.Error("empty bounds allow something")
	}
	if err := CheckFiles(To(free, Bounds{Files: true})); err != nil {
		t.Errorf("bounds that allow files: %v", err)
	}
}
