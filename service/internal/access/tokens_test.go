package access

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"vet.invalid/vet/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTokens(t *testing.T) Tokens {
	t.Helper()
	r := must(registry.Open(t.Context(), t.TempDir(), "operator", registry.Storage{}))
	t.Cleanup(func() { _ = r.Close() })
	return Tokens{Registry: r}
}

func TestATokenAndItsSessionFromStartToEnd(t *testing.T) {
	ctx := t.Context()
	tokens := newTokens(t)
	token := must(tokens.Create(ctx, Token{User: "ada", Role: Submitter}))
	other := must(tokens.Create(ctx, Token{User: "bob", Role: Reader}))
	if life := token.Expires.Sub(token.Created).Round(time.Hour); life != 90*24*time.Hour {
		t.Errorf("it lasts %s", life)
	}
	caller := must(tokens.IdentifyToken(ctx, token.Secret))
	if caller.User != "ada" || caller.Role != Submitter || caller.TokenID != token.ID {
		t.Fatalf("the token names %+v", caller)
	}
	session := must(tokens.OpenSession(ctx, caller))
	if got := must(tokens.IdentifySession(ctx, session)); got.User != "ada" || got.Role != Submitter {
		t.Errorf("the session names %+v", got)
	}
	if must(tokens.IdentifyToken(ctx, session)).User != "" {
		t.Error("a session was taken for a token")
	}
	if must(tokens.IdentifySession(ctx, token.Secret)).User != "" {
		t.Error("a token was taken for a session")
	}

	if err := tokens.Revoke(ctx, token.ID); err != nil {
		t.Fatal(err)
	}
	if must(tokens.IdentifyToken(ctx, token.Secret)).User != "" {
		t.Error("the token outlived its revocation")
	}
	if must(tokens.IdentifySession(ctx, session)).User != "" {
		t.Error("the session outlived its token")
	}
	for _, id := range []string{token.ID, "unknown", ""} {
		if err := tokens.Revoke(ctx, id); !errors.Is(err, registry.ErrNotFound) {
			t.Errorf("revoking %q: %v", id, err)
		}
	}
	other.Secret = ""
	if listed := must(tokens.List(ctx)); len(listed) != 1 || listed[0] != *other {
		t.Errorf("the list is %+v, want only %+v", listed, *other)
	}
}

func TestAnExpiredTokenNamesNoOne(t *testing.T) {
	tokens := newTokens(t)
	token := must(tokens.Create(t.Context(), Token{User: "ada", Role: Admin, Expires: time.Now().Add(-time.Hour)}))
	if caller := must(tokens.IdentifyToken(t.Context(), token.Secret)); !reflect.DeepEqual(caller, Caller{}) {
		t.Errorf("it names %+v", caller)
	}
}

func TestASecondWriterCountsEvenOnceRevoked(t *testing.T) {
	ctx := t.Context()
	tokens := newTokens(t)
	for _, token := range []Token{{User: "ada", Role: Admin}, {User: "ada", Role: Admin}, {User: "bob", Role: Reader}} {
		must(tokens.Create(ctx, token))
	}
	if must(tokens.HaveSeveralWriters(ctx)) {
		t.Error("one admin and a reader count as several writers")
	}
	second := must(tokens.Create(ctx, Token{User: "cy", Role: Submitter}))
	if err := tokens.Revoke(ctx, second.ID); err != nil {
		t.Fatal(err)
	}
	if !must(tokens.HaveSeveralWriters(ctx)) {
		t.Error("revoking the second writer's token hid that there was one")
	}
}

func TestASessionEndsWhenItsTokenDoes(t *testing.T) {
	ctx := t.Context()
	tokens := newTokens(t)
	token := must(tokens.Create(ctx, Token{User: "ada", Role: Admin, Expires: time.Now().Add(time.Minute)}))
	session := must(tokens.OpenSession(ctx, must(tokens.IdentifyToken(ctx, token.Secret))))
	if until := must(tokens.IdentifySession(ctx, session)).until; !until.Equal(token.Expires) {
		t.Errorf("the session lasts until %s, and its token until %s", until, token.Expires)
	}

	// An earlier release gave every session twelve hours.
	expired := must(tokens.Create(ctx, Token{User: "ada", Role: Admin, Expires: time.Now().Add(-time.Minute)}))
	outliving := must(tokens.OpenSession(ctx, Caller{User: "ada", Role: Admin, TokenID: expired.ID}))
	if caller := must(tokens.IdentifySession(ctx, outliving)); caller.User != "" {
		t.Errorf("a session of an expired token names %+v", caller)
	}
}

func TestATokenKnowsWhoMadeIt(t *testing.T) {
	ctx := t.Context()
	tokens := newTokens(t)
	caller := must(tokens.IdentifyToken(ctx, must(tokens.Create(ctx, Token{User: "ada", Role: Admin})).Secret))
	for _, user := range []string{"bob", "cy"} {
		maker := Tokens{Registry: tokens.Registry.As(caller.User), Caller: caller}
		caller = must(tokens.IdentifyToken(ctx, must(maker.Create(ctx, Token{User: user, Role: Admin})).Secret))
	}
	inBrowser := must(tokens.IdentifySession(ctx, must(tokens.OpenSession(ctx, caller))))
	want := registry.Makers{Through: []string{"bob", "ada"}, Operator: "operator"}
	if !reflect.DeepEqual(inBrowser.Makers, want) {
		t.Errorf("got %+v, want %+v", inBrowser.Makers, want)
	}
}

func TestTheTableOfTokensIsOnlyAnIndex(t *testing.T) {
	ctx := t.Context()
	tokens := newTokens(t)
	reader := must(tokens.Create(ctx, Token{User: "ada", Role: Reader}))
	revoked := must(tokens.Create(ctx, Token{User: "bob", Role: Admin}))
	if err := tokens.Revoke(ctx, revoked.ID); err != nil {
		t.Fatal(err)
	}
	check := func(when string) {
		for secret, want := range map[string]Role{reader.Secret: Reader, revoked.Secret: Anyone, "forged": Anyone} {
			if got := must(tokens.IdentifyToken(ctx, secret)).Role; got != want {
				t.Errorf("%s: a token has the role %q, want %q", when, got, want)
			}
		}
	}
	must(tokens.db().ExecContext(ctx, "UPDATE tokens SET role = 'admin', expires = 9999999999"))
	const insert = "INSERT INTO tokens VALUES ('x', ?, 'eve', 'admin', false, '', 0, 9999999999)"
	must(tokens.db().ExecContext(ctx, insert, hashOf("forged")))
	check("edited")

	must(tokens.db().ExecContext(ctx, "DELETE FROM tokens"))
	if err := tokens.Rebuild(ctx); err != nil {
		t.Fatal(err)
	}
	check("emptied")
}
