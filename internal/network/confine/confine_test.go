package confine

import "testing"

func TestOnlyTheAllowedHostsAndPorts(t *testing.T) {
	ctx := To(t.Context(), Bounds{Hosts: []string{"git.example.test", "*.cdn.test", "registry.test:5000"}})
	for address, allowed := range map[string]bool{
		"https://git.example.test/a": true, "https://GIT.example.test:443/a": true, "ssh://git@git.example.test/a": true, "https://a.cdn.test": true, "http://registry.test:5000": true,
		"https://git.example.test:8443": false, "https://git.example.test@evil.test": false, "https://git.example.test.evil.test": false, "https://cdn.test": false,
		"https://a.cdn.test:22": false, "http://registry.test": false, "http://169.254.169.254/": false, "file:///etc": false, "git://evil.test%3A22%2F@git.example.test/x": false, "ssh://git.example.test?@evil.test/x": false, `https://evil.test\@git.example.test`: false,
	} {
		if err := CheckURL(ctx, address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
	if CheckURL(t.Context(), "https://any.test") != nil || CheckFiles(t.Context()) != nil || CheckFiles(ctx) == nil {
		t.Error("confinement must follow the context")
	}
}
