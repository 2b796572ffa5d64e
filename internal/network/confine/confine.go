// Package confine limits the hosts and files that vet reads on behalf of a submitted target.
// It is the guard against server-side request forgery by whoever named the target.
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

// Bounds are what a target may lead vet to, beyond the package registries.
type Bounds struct {
	Hosts []string // as HOST, for its usual port, or HOST:PORT; a * stands for any part of a name
	Files bool     // whether this machine's files may be read
}

// plainStart matches a URL whose host is written with no escapes, such as "ssh://git@git.example.test:22/a".
// Git decodes escapes before it looks for the host, so in any other URL it could find another host than Go does.
var plainStart = regexp.MustCompile(`^[a-z]+://([\w.-]+@)?[\w.-]+(:\d+)?(/|$)`)

// usualPorts are the ports that a host pattern need not name, as SCHEME:PORT.
var usualPorts = []string{"https:443", "http:80", "ssh:22"}

type boundsKey struct{}

// To returns a context whose work is confined to bounds.
func To(ctx context.Context, bounds Bounds) context.Context {
	return context.WithValue(ctx, boundsKey{}, bounds)
}

// unbounded stands in a context in place of Bounds.
type unbounded struct{}

// ForOwnUser returns a context whose work may reach all that this machine's user can, unless it has bounds already.
// A context that has been through neither this nor To may reach nothing, so one that is lost on the way opens nothing.
func ForOwnUser(ctx context.Context) context.Context {
	if ctx.Value(boundsKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, boundsKey{}, unbounded{})
}

// Applies reports whether a context's work is confined.
func Applies(ctx context.Context) bool {
	_, isUnbounded := ctx.Value(boundsKey{}).(unbounded)
	return !isUnbounded
}

// CheckFiles returns an error if the context's bounds forbid reading this machine's files.
func CheckFiles(ctx context.Context) error {
	bounds, _ := ctx.Value(boundsKey{}).(Bounds)
	if Applies(ctx) && !bounds.Files {
		return errors.New("the service does not read its own files\n" +
			"  next: name a package or a URL, or have vet submit upload a folder")
	}
	return nil
}

// CheckURL returns an error if the context's bounds forbid calling a URL's host.
func CheckURL(ctx context.Context, address string) error {
	if !Applies(ctx) {
		return nil
	}
	bounds, _ := ctx.Value(boundsKey{}).(Bounds)
	parsed, err := url.Parse(address)
	if err != nil || !plainStart.MatchString(address) {
		return errors.New("the service fetches only from a URL with a plain host")
	}
	host := strings.ToLower(parsed.Host)
	if slices.Contains(usualPorts, parsed.Scheme+":"+parsed.Port()) {
		host = strings.ToLower(parsed.Hostname())
	}
	if !bounds.allows(host) {
		return fmt.Errorf("the service may not call %s\n  next: an admin can add it to service.fetch_hosts", host)
	}
	return nil
}

// Named returns the bounds without the patterns that name no domain, such as *. Whoever picks a host under one of
// those can point it anywhere.
func (b Bounds) Named() Bounds {
	b.Hosts = slices.DeleteFunc(slices.Clone(b.Hosts), func(pattern string) bool {
		host, _, _ := strings.Cut(pattern, ":")
		labels := strings.Split(host, ".")
		domain := strings.Join(labels[max(0, len(labels)-2):], ".")
		return strings.ContainsAny(domain, `*?[\`)
	})
	return b
}

// AllowsPort reports whether the bounds cover HOST:PORT.
func (b Bounds) AllowsPort(destination string) bool {
	host, port, _ := strings.Cut(strings.ToLower(destination), ":")
	isUsual := port == "443" || port == "80"
	return b.allows(host+":"+port) || isUsual && b.allows(host)
}

// allows reports whether a pattern covers host, which has a port only if that is not the usual one.
func (b Bounds) allows(host string) bool {
	for _, pattern := range b.Hosts {
		matches, _ := path.Match(strings.ToLower(pattern), host)
		// Without this, a * at the end of a pattern would cover every port too.
		agreeOnPort := strings.Count(pattern, ":") == strings.Count(host, ":")
		if matches && agreeOnPort {
			return true
		}
	}
	return false
}

// Transport checks every request against the bounds of its own context, and so checks every redirect too.
type Transport struct{ Inner http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := CheckURL(request.Context(), request.URL.String()); err != nil {
		return nil, err
	}
	return t.Inner.RoundTrip(request)
}
