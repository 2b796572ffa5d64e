package proxy

import "vet.invalid/vet/internal/text/safetext"

// Withheld is a Registry's answer to a request for a package that the project takes from somewhere else. source
// says from where, in words such as "the folder packages/lib".
func Withheld(name, source string) error { return &withheldError{name: name, source: source} }

type withheldError struct{ name, source string }

func (e *withheldError) Error() string {
	name := safetext.Clip(safetext.Line(e.name), 200)
	source := safetext.Clip(safetext.Line(e.source), 200)
	return "the project takes " + name + " from " + source +
		", so vet does not fetch the package of that name from this machine's registry\n" +
		"  next: if it is part of the project, depend on it directly, at the version that it has there; " +
		"if it is in another registry, add that to this machine's own settings"
}

func (e *withheldError) Unwrap() error { return ErrDenied }
