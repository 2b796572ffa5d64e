package changes

import (
	"slices"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// identityChanges compares where a server comes from, who owns it, and how it is started.
func identityChanges(old, now *reports.Report) []reports.Change {
	var changes []reports.Change
	if reports.IsAnotherSource(old.Source, now.Source, old.Digests.Image == now.Digests.Image) {
		changes = append(changes, risky("source", "comes from %s, not %s", now.Source, old.Source))
	}
	if old.Owner != now.Owner {
		changes = append(changes, risky("owner", "belongs to %q, not %q", now.Owner, old.Owner))
	}
	before := commandLine(old.Launch)
	after := commandLine(now.Launch)
	if before != after {
		change := risky("launch", "is started differently")
		change.Words = compareWords(before, after)
		changes = append(changes, change)
	}
	return append(changes, signInChanges(old.Launch.SignIn, now.Launch.SignIn)...)
}

func signInChanges(old, now *launch.SignIn) []reports.Change {
	switch {
	case now == nil:
		return nil
	case old == nil:
		return []reports.Change{risky("sign-in", "has its users sign in at %s", now.Issuer)}
	case old.Issuer != now.Issuer:
		return []reports.Change{risky("sign-in", "has its users sign in at %s, not at %s", now.Issuer, old.Issuer)}
	}
	return riskyList("sign-in", "asks for the scope", notIn(now.Scopes, old.Scopes))
}

// OfSignIn returns how a hosted server's sign-in has drifted. It makes no difference which scopes this machine has.
func OfSignIn(old, now *reports.Report) []reports.Change {
	if old.Launch.SignIn == nil {
		return nil // its users do not sign in, whether or not this machine has
	}
	return signInChanges(withOffered(old.Launch.SignIn), withOffered(now.Launch.SignIn))
}

func withOffered(signIn *launch.SignIn) *launch.SignIn {
	if signIn == nil {
		return nil
	}
	return &launch.SignIn{Issuer: signIn.Issuer, Scopes: slices.Concat(signIn.Scopes, signIn.Offered)}
}

// OfHosted returns the risks that a hosted server's listing adds, beyond those that the digest of its surface shows.
func OfHosted(old, now *reports.Report) []reports.Change {
	changes := slices.Concat(OfSignIn(old, now), advertisedChanges(old, now))
	if old.Variants != nil {
		added := notIn(now.Permissions.App, old.Permissions.App)
		changes = append(changes, riskyList("right", "needs to give its App", added)...)
	}
	return slices.DeleteFunc(changes, func(change reports.Change) bool { return !change.Risk })
}

func commandLine(started reports.Launch) string {
	var assignments []string
	for _, name := range sortedKeys(started.Env) {
		assignments = append(assignments, name+"="+started.Env[name])
	}
	return safetext.ShellWords(slices.Concat(assignments, started.Command, started.Args)...)
}
