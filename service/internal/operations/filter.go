package operations

import (
	"strings"
	"time"

	"vet.invalid/vet/registry"
)

// ParseFilter reads a filter on the audit log as people write it.
// server is NAME, NAME@sha256:PREFIX or sha256:PREFIX. An until that is only a date takes in all of that day, in UTC.
func ParseFilter(server, user, since, until string) (registry.Filter, error) {
	name, image, err := splitServer(strings.TrimSpace(server))
	if err != nil {
		return registry.Filter{}, err
	}
	start, err := ParseTime(since)
	if err != nil {
		return registry.Filter{}, err
	}
	end, err := ParseTime(until)
	if err != nil {
		return registry.Filter{}, err
	}
	if len(until) == len(time.DateOnly) {
		end = end.AddDate(0, 0, 1)
	}
	return registry.Filter{Server: name, Image: image, User: strings.TrimSpace(user), Since: start, Until: end}, nil
}

// splitServer takes "notes@sha256:0a1b" apart. Either part may be missing.
func splitServer(server string) (name, image string, err error) {
	if at := strings.Index(server, "sha256:"); at >= 0 {
		return strings.TrimSuffix(server[:at], "@"), server[at:], nil
	}
	hasVersion := strings.LastIndexByte(server, '@') > 0 // an @ at the start belongs to a scoped name
	if hasVersion {
		return "", "", Mistakef("records name a server's digest, and not its version\n" +
			"  next: write NAME, or NAME@sha256:PREFIX as vet list shows it")
	}
	return server, "", nil
}

// ParseTime reads a date, or a time in RFC 3339, and returns it in UTC. An empty text is the zero time.
func ParseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed.UTC(), nil
		}
	}
	return time.Time{}, Mistakef("%q is not a date, as YYYY-MM-DD or in RFC 3339", text)
}

// FormatTime writes a time as ParseTime reads it: as a date if it is midnight in UTC.
func FormatTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format(time.RFC3339), "T00:00:00Z")
}
