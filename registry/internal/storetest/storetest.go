// Package storetest holds what the tests of the registry's parts share.
package storetest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Must returns a value, and panics if there is an error beside it.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is printed as want.
func Equal(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// Fails fails the test unless there is an error that has some words.
func Fails(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("want an error that says %q, not: %v", words, err)
	}
}

// Refused fails the test unless there is a refusal that has some words.
func Refused(t testing.TB, err error, words string) {
	t.Helper()
	if !refusal.Is(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("want a refusal that says %q, not: %v", words, err)
	}
}

// Open returns an empty store in a temporary folder.
func Open(t testing.TB) *store.Store {
	t.Helper()
	s := Must(store.Open(t.Context(), store.Location{Home: t.TempDir()}))
	t.Cleanup(func() { OK(t, s.Close()) })
	return s
}

// OpenLog returns the log of a store, and the folder of its keys.
func OpenLog(t testing.TB, s *store.Store) (*audit.Log, *keys.Folder) {
	t.Helper()
	folder := &keys.Folder{Dir: filepath.Join(s.Home, "keys")}
	return Must(audit.Open(t.Context(), s, folder, nil)), folder
}

// Exec changes a store's database as someone who has its file could.
func Exec(t testing.TB, s *store.Store, statement string, args ...any) {
	t.Helper()
	_, err := s.DB.ExecContext(t.Context(), statement, args...)
	OK(t, err)
}

// Server returns a small image that no other has, and a report on it with no verdict.
func Server(name, version string) (v1.Image, *reports.Report) {
	image := Must(random.Image(64, 1))
	advertised := json.RawMessage(`{"tools":[{"name":"search"}]}`)
	return image, &reports.Report{
		Name:    name,
		Version: version,
		Source:  "npm:" + name,
		Owner:   "notes-team",
		Surface: advertised,
		Digests: reports.Digests{Image: Must(image.Digest()).String(), Surface: surface.Digest(advertised)},
	}
}
