package operations

import (
	"errors"
	"testing"
	"time"

	"vet.invalid/vet/registry"
)

func isMistake(err error) bool {
	return errors.As(err, &registry.Mistake{})
}

func TestParseFilter(t *testing.T) {
	march := func(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		server, user, since, until string
		want                       registry.Filter
	}{
		{},
		{server: " notes ", user: " ada ", want: registry.Filter{Server: "notes", User: "ada"}},
		{server: "@acme/notes", want: registry.Filter{Server: "@acme/notes"}},
		{server: "@acme/notes@sha256:0a", want: registry.Filter{Server: "@acme/notes", Image: "sha256:0a"}},
		{server: "sha256:0a", want: registry.Filter{Image: "sha256:0a"}},
		{since: "2026-03-01", until: "2026-03-01", want: registry.Filter{Since: march(1, 0), Until: march(2, 0)}},
		{until: "2026-03-01T12:00:00+02:00", want: registry.Filter{Until: march(1, 10)}},
	} {
		got, err := ParseFilter(c.server, c.user, c.since, c.until)
		if err != nil || got != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestAFilterThatCannotBeReadIsAMistake(t *testing.T) {
	for _, c := range []struct{ server, since, until string }{
		{server: "notes@1.0"},
		{server: "@acme/notes@1.0"},
		{since: "yesterday"},
		{until: "2026-13-01"},
		{until: "2026-03-01 12:00"},
	} {
		if _, err := ParseFilter(c.server, "", c.since, c.until); !isMistake(err) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
