package publisher

import "vet.invalid/vet/reports"

// Rules returns the rules on who published a package.
func Rules() []reports.Rule { return []reports.Rule{invalid, required, lost, changed} }

var invalid = reports.Rule{
	ID:       "provenance-invalid",
	Severity: reports.High,
	Summary:  "The registry holds provenance for the release, and it does not hold for the archive that was pinned.",
	Risk:     "The archive or its attestation was changed after it was signed, at the registry or on the way from it.",
	Example:  "a mirror serves a patched tarball beside the original's attestation",
	Fix:      "compare the archive with the public registry's, and check that the trusted root is current",
}

var required = reports.Rule{
	ID:       "provenance-required",
	Severity: reports.High,
	Summary:  "Policy requires provenance, and the server has none, or has it from a repository that is not listed.",
	Risk:     "Nothing shows that it was built by someone whom the company trusts.",
	Example:  "provenance: {required: true}, and a package that was published from a laptop",
	Fix:      "publish it with provenance from a listed repository, or have an admin approve it",
}

var lost = reports.Rule{
	ID:       "provenance-lost",
	Severity: reports.High,
	Summary:  "The approved release had verified provenance, and this one has none that holds.",
	Risk:     "Whoever steals a registry token can publish a release, but cannot sign as the project's workflow.",
	Example:  "1.0.0 came from the project's release workflow, and 1.0.1 was uploaded by hand",
	Fix:      "ask the maintainers whether the release is theirs",
}

var changed = reports.Rule{
	ID:       "publisher-changed",
	Severity: reports.High,
	Summary:  "The release comes from another repository, workflow or issuer than the approved one.",
	Risk:     "Anyone can get valid provenance for a repository of their own, so it is worth only whom it names.",
	Example:  "1.0.0 came from github.com/acme/notes, and 1.0.1 from github.com/acme-tools/notes",
	Fix:      "check in the old repository that the project has moved",
}
