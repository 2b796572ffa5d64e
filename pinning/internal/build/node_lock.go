package build

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/reports"
)

// holdToLock has the registry show npm only what is pinned or locked. npm obeys a lock of its own by itself.
func (in *installer) holdToLock() {
	registry := in.registry
	registry.Locked = map[string][]string{}
	registry.Hashes = map[string][]string{}
	for _, pin := range in.Pins {
		registry.Locked[pin.Name] = append(registry.Locked[pin.Name], pin.Version)
	}
	in.locked = map[string]npmfile.Locked{}
	for _, locked := range in.lock.Packages {
		if !locked.IsFromRegistry() {
			continue
		}
		in.locked[locked.Name+"@"+locked.Version] = locked
		registry.Hashes[locked.Name] = append(registry.Hashes[locked.Name], strings.Fields(locked.Integrity)...)
		if origin := locked.Registry(); origin != "" && !proxy.IsPublicNpm(origin) {
			OwnSources{Registries: registry.Origins}.addRegistry(locked.Name, origin)
		}
		if !in.hasNpmLock() {
			registry.Locked[locked.Name] = append(registry.Locked[locked.Name], locked.Version)
		}
	}
	if !in.hasNpmLock() && (in.lockFile != "" || len(in.overrides) > 0) {
		registry.Redirect = in.redirect
	}
}

// redirect rewrites the dependencies of a package of the registry, as the lock and the overrides have them.
// It is called from many goroutines.
func (in *installer) redirect(parent, version string, specs map[string]string) {
	locked := in.locked[parent+"@"+version]
	for name, text := range specs {
		asked := npmfile.ParseSpec(text)
		overridden := in.overrides.For(parent, version, name, asked)
		if overridden.Kind == npmfile.Unknown {
			overridden = asked
		}
		chosen := npmfile.Choose(name, asked, overridden, locked.Dependencies[name])
		switch {
		case chosen.Kind == npmfile.Removed:
			delete(specs, name)
		case chosen == overridden && chosen != asked:
			specs[name] = in.overrideForNpm(name, chosen)
		case chosen != asked || chosen.Kind == npmfile.Git:
			specs[name] = in.specForNpm(name, chosen)
		}
	}
}

// reportOtherLocks says in the report what is left unheeded of the lock files that are there.
func (in *installer) reportOtherLocks() {
	for _, dir := range []string{in.root, in.folders[0]} {
		for _, file := range inFolder(dir, allLockFiles...) {
			switch {
			case file == in.lockFile || !in.App.has(file):
			case in.lockFile != "":
				in.lockNotObeyed(file, in.lockFile+" takes precedence")
			default:
				in.lockNotObeyed(file, "vet cannot read that kind of lock file")
			}
		}
	}
	if in.lock.Patches {
		in.report(LockNotObeyed, in.lockFile+" patches",
			in.lockFile+" was not obeyed in full, because vet does not apply its patches")
	}
}

// checkIntegrity fails if a package was locked with another hash. Only two SHA-512 hashes can be compared.
func (in *installer) checkIntegrity(installed reports.Package) error {
	id := installed.Name + "@" + installed.Version
	locked := sha512Of(in.locked[id].Integrity)
	if actual := sha512Of(installed.Hash); locked != "" && actual != "" && locked != actual {
		return fmt.Errorf("%s from the registry does not have the hash that the lock file gives\n"+
			"  next: find out which of the two was changed", safetext.Line(id))
	}
	return nil
}

func sha512Of(integrity string) string {
	for hash := range strings.FieldsSeq(integrity) {
		if strings.HasPrefix(hash, "sha512-") {
			return hash
		}
	}
	return ""
}

// reportUnlocked says in the report which of the installed packages the lock file does not have.
func (in *installer) reportUnlocked(installed []reports.Package) {
	var unlocked []string
	for _, dependency := range installed {
		id := dependency.Name + "@" + dependency.Version
		_, isLocked := in.locked[id]
		if commit, isGit := strings.CutPrefix(dependency.Hash, gitHashPrefix); isGit {
			isLocked = slices.ContainsFunc(in.lock.Packages, func(locked npmfile.Locked) bool {
				return locked.Source.Ref != "" && strings.HasPrefix(commit, locked.Source.Ref)
			})
		}
		if !isLocked {
			unlocked = append(unlocked, id)
		}
	}
	slices.Sort(unlocked)
	if in.lockFile != "" && len(unlocked) > 0 {
		in.lockNotObeyed(in.lockFile,
			"the install needs packages that it does not have: "+safetext.List(slices.Compact(unlocked), 8))
	}
}
