// Package bill finds the packages and the denied licences in a bill of materials.
package bill

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/anchore/packageurl-go"
	"github.com/github/go-spdx/v2/spdxexp"

	"vet.invalid/vet/internal/sbom"
	"vet.invalid/vet/reports"
)

// DeniedLicence is the rule that Licences applies.
var DeniedLicence = reports.Rule{
	ID:       "denied-licence",
	Severity: reports.Critical,
	Summary:  "A package in the image has a licence that policy denies.",
	Risk: "The company could not use it on its terms. " +
		"A package that offers a choice of licences passes if one of them is not denied.",
	Example: "licenses: {deny: [AGPL-*]} in the policy, and a dependency under AGPL-3.0-only",
	Fix:     "replace the package, or have an admin waive the finding",
}

// ecosystems is keyed by the type in a package URL.
var ecosystems = map[string]string{"npm": reports.Npm, "pypi": reports.PyPI, "golang": reports.Go}

// Packages returns the packages that advisories could name: those of a known ecosystem that have a version.
func Packages(document []byte) []reports.Package {
	var packages []reports.Package
	for _, c := range sbom.Components(document) {
		purl, err := packageurl.FromString(c.Purl)
		if err != nil {
			continue
		}
		ecosystem, isKnown := ecosystems[purl.Type]
		hasVersion := strings.ContainsAny(c.Version, "0123456789")
		if isKnown && hasVersion {
			version := strings.TrimPrefix(c.Version, "go") // the standard library's is like "go1.26.0"
			packages = append(packages, reports.Package{Ecosystem: ecosystem, Name: c.Name, Version: version})
		}
	}
	return packages
}

// Licences finds the packages that can only be used under a licence which one of some patterns matches.
func Licences(document []byte, denied []string) []reports.Finding {
	if len(denied) == 0 {
		return nil
	}
	var findings []reports.Finding
	for _, c := range sbom.Components(document) {
		for _, stated := range c.Licenses {
			expression := cmp.Or(stated.Expression, stated.License.ID, stated.License.Name)
			if isUsable(expression, denied) {
				continue
			}
			message := fmt.Sprintf("the package %s %s is under %s, which policy denies", c.Name, c.Version, expression)
			finding := DeniedLicence.Finding(reports.StageStatic, message)
			finding.Subject = c.Name
			findings = append(findings, finding)
		}
	}
	return findings
}

// isUsable reports whether an expression such as "MIT OR GPL-3.0-only" can be met without a denied licence.
func isUsable(expression string, denied []string) bool {
	named, err := spdxexp.ExtractLicenses(expression)
	allowed := slices.DeleteFunc(slices.Clone(named), func(licence string) bool { return isDenied(licence, denied) })
	if err != nil || len(allowed) == len(named) {
		// It may be no SPDX expression, but a pattern can still match it as a whole.
		return !isDenied(expression, denied)
	}
	satisfied, _ := spdxexp.Satisfies(expression, allowed)
	return satisfied
}

// isDenied reports whether a pattern matches a licence, or names its family: GPL-3.0 denies GPL-3.0-only.
func isDenied(licence string, patterns []string) bool {
	licence = strings.ToLower(licence)
	family := strings.TrimSuffix(licence, "+")
	family = strings.TrimSuffix(family, "-only")
	family = strings.TrimSuffix(family, "-or-later")
	for _, pattern := range patterns {
		pattern = strings.ToLower(pattern)
		if matched, _ := path.Match(pattern, licence); matched || pattern == family {
			return true
		}
	}
	return false
}
