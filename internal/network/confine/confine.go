// Package confine keeps a target that a stranger named from leading vet to hosts and files of the stranger's choosing.
package confine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Bounds are what a target may lead to, beyond the package registries.
type Bounds struct {
	Hosts []string // as HOST, for its usual port, or HOST:PORT; a * stands for any part of a name
	Files bool     // those of this machine
}

// plainStart leaves no room for git to find another host in a URL than Go does, as it would after decoding an escape.
var plainStart = regexp.MustCompile(`^[a-z]+://([\w.-]+@)?[\w.-]+(:\d+)?(/|$)`)

type key struct{}

// To returns a context whose work is confined.
func To(ctx context.Context, bounds Bounds) context.Context {
	return context.WithValue(ctx, key{}, bounds)
}

// Applies reports whether a context's work is confined.
func Applies(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// CheckFiles says whether this machine's files may be read.
func CheckFiles(ctx context.Context) error {
	if bounds, confined := ctx.Value(key{}).(Bounds); confined && !bounds.Files {
		return errors.New("the service does not read its own files\n  next: name a package or a URL, or have vet submit upload a folder")
	}
	return nil
}

// CheckURL says whether a URL's host may be called.
func CheckURL(ctx context.Context, address string) error {
	bounds, confined := ctx.Value(key{}).(Bounds)
	if !confined {
		return nil
	}
	parsed, err := url.Parse(address)
	if err != nil || !plainStart.MatchString(address) {
		return errors.New("the service fetches only from a URL with a plain host")
	}
	host := strings.ToLower(parsed.Host)
	if slices.Contains([]string{"https:443", "http:80", "ssh:22"}, parsed.Scheme+":"+parsed.Port()) {
		host = strings.ToLower(parsed.Hostname())
	}
	if !slices.ContainsFunc(bounds.Hosts, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), host)
		return matches && strings.Count(pattern, ":") == strings.Count(host, ":")
	}) {
		return fmt.Errorf("the service may not call %s\n  next: an admin can add it to service.fetch_hosts", host)
	}
	return nil
}

// Transport checks every request by its own context, and so every redirect too.
type Transport struct{ Inner http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := CheckURL(request.Context(), request.URL.String()); err != nil {
		return nil, err
	}
	return t.Inner.RoundTrip(request)
}
