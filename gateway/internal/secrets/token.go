package secrets

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// expiryMargin is how long before its end a token is renewed, so that it does not end on its way.
	expiryMargin = 10 * time.Second
	// renewalPause follows a reading that did not help. A server can bring about a 401 at will,
	// and must not be able to run the user's command, which may ask them for a touch, without end.
	renewalPause = 5 * time.Second
	// maxRemembered bounds the earlier values that are still kept out of replies and logs.
	maxRemembered = 8
)

// token is a credential's value, which is read again when it has expired. It implements egress.Secret.
type token struct {
	read func(context.Context) (string, error) // nil if the value cannot change
	say  func(error)
	now  func() time.Time

	reading   sync.Mutex // is held during a renewal, so that requests which fail together share one
	notBefore time.Time  // of the next renewal
	isUntried bool       // the value is from a renewal, and no host has accepted it yet

	lock   sync.Mutex
	values []string // the newest is last
}

// Values returns the present value and those before it.
func (t *token) Values() []string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Clone(t.values)
}

func (t *token) present() string {
	values := t.Values()
	return values[len(values)-1]
}

// Current returns the value to send. A token that says when it ends is renewed before that.
func (t *token) Current(ctx context.Context) string {
	value := t.present()
	if ends, isKnown := expiryOf(value); isKnown && t.now().Add(expiryMargin).After(ends) {
		t.Renew(ctx, value)
		return t.present()
	}
	return value
}

// Renew reads the credential again after a host has refused a value. It reports whether there is another one now.
func (t *token) Renew(ctx context.Context, refused string) bool {
	if t.read == nil {
		return false
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	if t.present() != refused {
		return true // another request has renewed it meanwhile
	}
	if t.isUntried && t.now().Before(t.notBefore) {
		return false
	}
	// The command is not cut short with the request, since the next request would only start it again.
	value, err := t.read(context.WithoutCancel(ctx))
	t.isUntried = true
	t.notBefore = t.now().Add(renewalPause)
	if err != nil {
		t.say(err)
		return false
	}
	if value == "" || value == refused {
		return false
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.values = append(t.values[max(0, len(t.values)-maxRemembered):], value)
	return true
}

// Accepted notes that a host took the present value, so that its end may be met with a renewal at once.
func (t *token) Accepted() {
	if t.reading.TryLock() { // if a renewal is going on, the value that was accepted is not the next one
		defer t.reading.Unlock()
		t.isUntried = false
	}
}

// expiryOf returns when a JSON Web Token ends. Its signature is not checked, since that is for the host to do.
func expiryOf(value string) (time.Time, bool) {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(value, &claims); err != nil || claims.ExpiresAt == nil {
		return time.Time{}, false
	}
	return claims.ExpiresAt.Time, true
}
