package build

import (
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// LockNotObeyed is the rule for an install that differs from the project's lock file.
var LockNotObeyed = reports.Rule{
	ID:       "lock-not-obeyed",
	Severity: reports.Low,
	Summary:  "The project has a lock file, and the install is not held to all of it.",
	Risk: "What was vetted is still what gets signed and run, " +
		"but it may have other versions of its dependencies than its author tested.",
	Example: "a bun.lockb, or a package.json that was changed after its lock file was written",
	Fix:     "write the lock file again with the project's package manager, in a text form, and commit it",
}

// GitDependency is the rule for a dependency that was fetched from a repository.
var GitDependency = reports.Rule{
	ID:       "git-dependency",
	Severity: reports.Low,
	Summary:  "A dependency comes from a git repository, and not from the package registry.",
	Risk: "vet pins it to one commit. Advisories name releases, so they may not cover that commit, " +
		"and a branch or a tag can give other code at the next submission.",
	Example: `"dependencies": {"helper": "git+https://git.example.test/helper.git#main"}`,
	Fix:     "depend on a release in the package registry, or name a full commit",
}

// lockNotObeyed says in the report that a lock file was not obeyed. because completes that sentence.
func (j *Job) lockNotObeyed(file, because string) {
	j.report(LockNotObeyed, file, file+" was not obeyed, because "+because)
}

// report adds a finding, unless the rule has one on that subject already.
func (j *Job) report(rule reports.Rule, subject, message string) {
	finding := rule.Finding(reports.StagePin, safetext.Clip(safetext.Line(message), 500))
	finding.Subject = safetext.Clip(safetext.Line(subject), 200)
	isKnown := slices.ContainsFunc(j.Findings, func(known reports.Finding) bool {
		return known.Rule == finding.Rule && known.Subject == finding.Subject
	})
	if !isKnown {
		j.Findings = append(j.Findings, finding)
	}
}
