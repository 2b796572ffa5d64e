package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"unicode/utf8"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/hosted"
)

// Request asks for one target to be vetted.
type Request struct {
	Target      string
	Name, Owner string
	Env, Args   []string
	Headers     []string // for a hosted server, as "Name: ${VARIABLE}"
	Sandbox     string
	Runtime     string // such as node@22; if empty, it is chosen
	OwnKernel   bool   // demands a sandbox with a kernel of its own, whatever the policy's minimum
	Seed        uint64
	Lock        LockUse

	// MayUseSignIn lets a service's worker, or a re-scan, list a hosted server with this machine's sign-in.
	MayUseSignIn bool `json:",omitempty"`

	// FromReader is set if someone who may not submit has asked a service for it. It is then never signed unseen.
	FromReader bool `json:",omitempty"`

	DefaultOwner string // used if neither the request nor the manifest names an owner
}

// NewSeed returns a random seed, small enough for JavaScript to hold exactly.
func NewSeed() uint64 { return rand.Uint64() >> 11 }

// Check finds what is wrong with a request, without touching its target.
func (r Request) Check() error {
	if r.Name != "" {
		if err := checkName(r.Name); err != nil {
			return err
		}
	}
	if err := hosted.CheckHeaders(r.Headers); err != nil {
		return err
	}
	if err := sandbox.CheckKind(r.Sandbox); err != nil {
		return err
	}
	if _, err := runtimes.Parse(r.Runtime); err != nil {
		return err
	}
	return launch.CheckVariables(r.Env)
}

const maxNameLength = 214 // as on npm

var validName = regexp.MustCompile(`^@?[\p{L}\p{N}_][\p{L}\p{N}\p{M}._~+/ -]*$`)

func checkName(name string) error {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > maxNameLength {
		return fmt.Errorf("%q cannot be a name: it may hold letters, digits and . _ - /\n"+
			"  next: choose one with --name", safetext.Clip(name, 80))
	}
	return nil
}

// submission is a request, and what is known of it before it is pinned. No stage changes it.
type submission struct {
	Request
	shownTarget string        // the target as reports and the audit log name it, with no credential
	uploadedAs  string        // its source, if the target is an upload that was unpacked here
	lock        *pinning.Lock // the folder's vet.lock, if it is to be checked
	asReleased  bool          // a Python package gets only the dependencies that existed at its release
	asFiles     bool          // the target is a folder that is only scanned, and need hold no server
	isBrief     bool          // a stored image goes through the first scenario only
	lacks       lacks
	// earlier is set in a re-scan: it is the recipe of the approved entry that is being checked.
	earlier *recipe.Recipe
}

func newSubmission(request Request) submission {
	return submission{Request: request, shownTarget: launch.WithoutCredentials(request.Target)}
}

// following returns the submission as a re-scan makes it, for the entry that has some recipe. nil changes nothing.
func (s submission) following(earlier *recipe.Recipe) submission {
	s.earlier = earlier
	s.asReleased = earlier != nil && earlier.AsReleased
	return s
}

// checked returns the submission with its lock read, or what is wrong with it.
func (s submission) checked(ctx context.Context) (submission, error) {
	if err := s.Check(); err != nil {
		return s, err
	}
	// Where this machine's files are out of bounds, even an error about a lock would tell which exist.
	mayReadFiles := confine.CheckFiles(ctx) == nil
	if !mayReadFiles {
		return s, nil
	}
	lock, err := readLock(s)
	s.lock = lock
	return s, err
}

// isUpload reports whether what was pinned is the uploaded folder itself, and not a package that it names.
func (s submission) isUpload(pinned *pinning.Pinned) bool {
	return s.uploadedAs != "" && pinned.Same == s.Target
}
