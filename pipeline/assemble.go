package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/apps"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/sbom"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline/internal/hosted"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// assemble puts the results of the stages into one report, which has no verdict yet.
func assemble(s submission, pinned pinnedServer, read scanResult, seen runResult) *reports.Report {
	report := newReport(s, pinned)
	if pinned.isHosted() {
		addHostedListing(report, seen.listing)
		return report
	}
	report.Sandbox = seen.sandbox
	report.Isolation = seen.isolation
	report.Launch = seen.launch.Launch
	report.Timings["scan"] = read.took.Milliseconds()
	report.Timings["run"] = seen.took.Milliseconds()
	report.Timings["sandbox_start"] = seen.observation.SandboxStart.Milliseconds()
	addObservation(report, seen.observation, seen.judgement)
	report.Coverage.AddGaps(seen.unsuppliedGaps()...)
	addReplay(report, replayCommand(s, seen))
	addFiles(report, read.FileResult)
	return report
}

// newReport returns a report of what pinning alone has shown.
func newReport(s submission, pinned pinnedServer) *reports.Report {
	return &reports.Report{
		Schema:   reports.Schema,
		Target:   s.shownTarget,
		Seed:     s.Seed,
		Name:     pinned.name,
		Version:  pinned.version,
		Source:   pinned.source,
		Owner:    pinned.owner,
		Resolved: pinned.Resolved,
		Digests:  reports.Digests{Source: pinned.SourceDigest, Image: pinned.imageDigest},
		Contents: pinned.Contents,
		Findings: slices.Clone(pinned.Findings),
		Timings:  map[string]int64{"pin": pinned.took.Milliseconds()},

		Provenance: pinned.Provenance,
	}
}

// addObservation adds what the rules made of a run, and what the text rules find in all that the server said.
func addObservation(report *reports.Report, observation *dynamic.Observation, judgement dynamic.Judgement) {
	said := observation.Said()
	inText := scanners.Text(said, reports.StageDynamic)
	report.Findings = slices.Concat(report.Findings, judgement.Findings, inText)
	report.Permissions = judgement.Permissions
	report.Permissions.App = appRights(said)
	report.Coverage = judgement.Coverage
	report.Behaviour = judgement.Behaviour
	report.Flows = judgement.Flows
	report.Labels = judgement.Labels
	report.Surface = observation.Surface()
	if report.Surface != nil {
		report.Digests.Surface = surface.Digest(report.Surface)
		report.Variants = observation.Variants()
	}
}

// addFiles adds the findings in a server's files. One that the run confirms is merged with the run's.
func addFiles(report *reports.Report, files scanners.FileResult) {
	report.Findings = scanners.Confirm(append(report.Findings, files.Findings...))
	report.Coverage.AddGaps(reports.GapsOf(reports.GapFiles, files.Gaps...)...)
	report.Coverage.Files = files.Files
	report.Coverage.Packages = files.Packages
	report.Contents.Destinations = files.Destinations
	report.Contents.Bundled = bundledPackages(files.SBOM, report)
}

// bundledPackages returns the packages of an SBOM that are neither a server's own nor among its locked ones.
func bundledPackages(bill []byte, report *reports.Report) []reports.Package {
	isListed := map[string]bool{}
	for _, p := range append(slices.Clone(report.Contents.Dependencies), ownPackage(report)) {
		isListed[strings.ToLower(p.Name+" "+p.Version)] = true
	}
	var bundled []reports.Package
	for _, found := range sbom.Inside(bill) {
		key := strings.ToLower(found.Name + " " + found.Version)
		if !isListed[key] {
			isListed[key] = true
			kind, _, _ := strings.Cut(strings.TrimPrefix(found.Purl, "pkg:"), "/")
			bundled = append(bundled, reports.Package{Ecosystem: kind, Name: found.Name, Version: found.Version})
		}
	}
	return bundled
}

func addHostedListing(report *reports.Report, listing hosted.Listing) {
	report.Launch = listing.Launch
	report.Permissions = listing.Permissions
	report.Coverage.AddGaps(listing.Gaps...)
	if listing.Surface != nil {
		report.Variants = listing.Variants
		addSurface(report, listing.Surface)
		report.Labels = hostedLabels(report)
	}
	report.Findings = append(report.Findings, scanners.Text(listing.Pages, reports.StageStatic)...)
	advertised := surface.Speech{JSON: surface.WithVariants(listing.Surface, listing.Variants)}
	report.Permissions.App = appRights(append(listing.Pages, advertised))
}

// appRights returns what a server's Apps ask for in all that it said. The gateway withholds any that do not fit.
func appRights(said []surface.Speech) []string {
	const maxRights = 200
	var rights []string
	for _, speech := range said {
		rights = append(rights, apps.Rights(speech.JSON)...)
	}
	slices.Sort(rights)
	rights = slices.Compact(rights)
	return rights[:min(len(rights), maxRights)]
}

// addSurface adds a surface that was only read, and what the text rules find in it and in the report's variants.
func addSurface(report *reports.Report, advertised []byte) {
	report.Surface = advertised
	report.Digests.Surface = surface.Digest(advertised)
	report.Coverage.Tools = len(surface.AllTools(advertised, report.Variants))
	said := []surface.Speech{{JSON: advertised, Advertised: true}}
	for _, variant := range report.Variants {
		if !surface.IsEmpty(variant.Surface) {
			// The rules read a definition among its siblings.
			siblings := reports.Variant{Surface: surface.Additions(variant.Surface, advertised)}
			whole := surface.WithVariants(variant.Surface, []reports.Variant{siblings})
			said = append(said, surface.Speech{JSON: whole, Advertised: true, Where: "listed " + variant.When})
		}
	}
	report.Findings = append(report.Findings, scanners.Text(said, reports.StageStatic)...)
}

// addReplay gives each finding of the run the command that repeats the run.
func addReplay(report *reports.Report, command string) {
	for i, finding := range report.Findings {
		if finding.Stage == reports.StageDynamic {
			report.Findings[i].Replay = command
		}
	}
}

// replayCommand returns the command that repeats a run. It holds no credential.
func replayCommand(s submission, seen runResult) string {
	command := []string{"vet", "submit", s.shownTarget, "--dry-run", "--seed", fmt.Sprint(s.Seed)}
	if seen.sandbox != sandbox.Native && seen.sandbox != sandbox.Wasm {
		command = append(command, "--sandbox", seen.sandbox)
	}
	if s.Runtime != "" {
		command = append(command, "--runtime", s.Runtime)
	}
	env, args := givenSettings(s.Request, seen.launch)
	for _, assignment := range env {
		command = append(command, "--env", assignment)
	}
	if len(args) > 0 {
		command = append(command, "--")
		command = append(command, args...)
	}
	return safetext.ShellWords(command...)
}

// givenSettings returns a request's variables and arguments as the plan has them: with a reference in place of
// each credential, and without what vet added.
func givenSettings(request Request, plan *launch.Plan) (env, args []string) {
	for _, assignment := range request.Env {
		name, _, _ := strings.Cut(assignment, "=")
		env = append(env, name+"="+plan.Env[name])
	}
	given := min(len(request.Args), len(plan.Args))
	return env, slices.Clone(plan.Args[:given])
}
