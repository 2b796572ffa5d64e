package pinning

import (
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/lockfile"
	"vet.invalid/vet/reports"
)

// Rules returns the rules whose findings pinning makes.
func Rules() []reports.Rule {
	return []reports.Rule{
		blockedDownload,
		secretsLeftOut,
		partOfProject,
		lockfile.Stale,
		build.LockNotObeyed,
		build.GitDependency,
	}
}

var blockedDownload = reports.Rule{
	ID:       "blocked-download",
	Severity: reports.Medium,
	Summary:  "The install asked for something that is not a package of the registry.",
	Risk: "Code from a git host or a bare URL can change without a new version. " +
		"vet refused it and the install went on, " +
		"so the image lacks something that other users of this server would get.",
	Example: `"optionalDependencies": {"helper": "https://files.example.test/helper.zip"}`,
	Fix:     "depend only on packages of the registry",
}

var secretsLeftOut = reports.Rule{
	ID:       "secrets-left-out",
	Severity: reports.Info,
	Summary:  "Files that git ignores and whose names suggest secrets are not in the image.",
	Risk: "Anyone who can pull the image could read them. " +
		"The server runs without them, under vetting and afterwards.",
	Example: "a .env file beside server.js, listed in .gitignore",
	Fix:     "name the variables that the server needs with --env or in vet.yaml",
}

var partOfProject = reports.Rule{
	ID:       "part-of-project",
	Severity: reports.Info,
	Summary:  "The folder is one part of a larger project, so the image holds files from outside it.",
	Risk:     "Anyone who can pull the image can read those files, and so can the server.",
	Example:  `"dependencies": {"@acme/words": "workspace:*"}`,
	Fix:      "check that each listed folder belongs to the server",
}
