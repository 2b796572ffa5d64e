package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// issuer is a command that prints a new token each time, and a clock.
type issuer struct {
	runs int
	time time.Time
}

func (i *issuer) token(first string) *token {
	read := func(context.Context) (string, error) {
		i.runs++
		return fmt.Sprint("token ", i.runs), nil
	}
	return &token{values: []string{first}, read: read, now: func() time.Time { return i.time }}
}

func TestATokenThatSaysWhenItEndsIsRenewedBefore(t *testing.T) {
	i := &issuer{time: time.Unix(1_000_000, 0)}
	claims := jwt.RegisteredClaims{ExpiresAt: jwt.NewNumericDate(i.time.Add(time.Minute))}
	first, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("key"))
	if err != nil {
		t.Fatal(err)
	}
	secret := i.token(first)
	if got := secret.Current(t.Context()); got != first {
		t.Errorf("a minute before its end, got %s", got)
	}
	i.time = i.time.Add(55 * time.Second)
	if got := secret.Current(t.Context()); got != "token 1" {
		t.Errorf("five seconds before its end, got %s", got)
	}
	if !slices.Equal(secret.Values(), []string{first, "token 1"}) {
		t.Errorf("it masks %q", secret.Values())
	}
}

func TestAServerCannotRunTheCommandWithoutEnd(t *testing.T) {
	i := &issuer{}
	secret := i.token("token 0")
	for range 100 {
		secret.Renew(t.Context(), secret.present())
	}
	if i.runs != 1 {
		t.Errorf("refusals in a row ran it %d times", i.runs)
	}
	if !secret.Renew(t.Context(), "token 0") || i.runs != 1 {
		t.Errorf("a refusal of an old value ran it, or was not tried again")
	}
	secret.Accepted()
	if !secret.Renew(t.Context(), "token 1") {
		t.Error("a token that worked and then expired was not renewed")
	}
	i.time = i.time.Add(renewalPause)
	if !secret.Renew(t.Context(), "token 2") || i.runs != 3 {
		t.Errorf("after the pause it ran %d times", i.runs)
	}
}

func TestARenewalThatFailsKeepsTheValueAndIsTold(t *testing.T) {
	var said error
	secret := &token{
		values: []string{"old"},
		read:   func(context.Context) (string, error) { return "", errors.New("not signed in") },
		say:    func(err error) { said = err },
		now:    time.Now,
	}
	if secret.Renew(t.Context(), "old") || secret.present() != "old" || said == nil {
		t.Errorf("it holds %s, and said %v", secret.present(), said)
	}
}
