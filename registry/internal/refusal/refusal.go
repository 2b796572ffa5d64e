// Package refusal holds the two kinds of error that are no failure of the registry: a refusal and a mistake.
// The command line and the service give each its own exit code or status.
package refusal

import (
	"errors"
	"fmt"
)

// Refusal is the error for something that the registry will not do or vouch for,
// as against something that went wrong.
type Refusal struct{ reason string }

func (r *Refusal) Error() string { return r.reason }

// Errorf returns a *Refusal.
func Errorf(format string, values ...any) error {
	return &Refusal{reason: fmt.Sprintf(format, values...)}
}

// Is reports whether err is or wraps a *Refusal.
func Is(err error) bool {
	var refusal *Refusal
	return errors.As(err, &refusal)
}

// Mistake is an error in what was asked, as against one in doing it.
type Mistake struct{ Reason error }

func (m Mistake) Error() string { return m.Reason.Error() }

// Mistakef returns a Mistake.
func Mistakef(format string, values ...any) error {
	return Mistake{Reason: fmt.Errorf(format, values...)}
}
