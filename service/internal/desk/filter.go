package desk

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"vet.invalid/vet/registry"
)

// ParseFilter reads one as people write it. server is NAME, NAME@sha256:PREFIX or sha256:PREFIX; a date alone takes in all of its day, in UTC.
func ParseFilter(server, user, since, until string) (f registry.Filter, err error) {
	f.Server, f.User = strings.TrimSpace(server), strings.TrimSpace(user)
	if at := strings.Index(f.Server, "sha256:"); at >= 0 {
		f.Server, f.Image = strings.TrimSuffix(f.Server[:at], "@"), f.Server[at:]
	} else if strings.LastIndexByte(f.Server, '@') > 0 {
		return f, Mistake{Reason: errors.New("records name a server's digest, and not its version\n  next: write NAME, or NAME@sha256:PREFIX as vet list shows it")}
	}
	if f.Since, err = ParseTime(since); err == nil {
		f.Until, err = ParseTime(until)
	}
	if len(until) == len(time.DateOnly) {
		f.Until = f.Until.AddDate(0, 0, 1)
	}
	return f, err
}

// ParseTime reads a date, or a time in RFC 3339. No text is the zero time.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if parsed, err := time.Parse(layout, text); err == nil || text == "" {
			return parsed.UTC(), nil
		}
	}
	return time.Time{}, Mistake{Reason: fmt.Errorf("%q is not a date, as YYYY-MM-DD or in RFC 3339", text)}
}
