package gateway

import (
	"strings"
	"testing"

	"vet.invalid/vet/registry"
)

func TestAFolderGoesToAServerWithANetworkOnlyByName(t *testing.T) {
	g := &Gateway{config: Config{Folders: []string{"/project", "mail=/outbox:ro", "/a=b"}}}
	for _, c := range []struct {
		name             string
		network, isInHub bool
		want             string
	}{
		{"files", false, true, "/project /a=b"},
		{"web", true, true, ""},
		{"mail", true, true, "/outbox:ro"},
		{"web", true, false, "/project /a=b"},
	} {
		s := server{Admission: &registry.Admission{}, user: user{isInHub: c.isInHub}}
		s.Name = c.name
		if c.network {
			s.Permissions.Network = []string{"api.test:443"}
		}
		if got := strings.Join(g.foldersFor(s), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
