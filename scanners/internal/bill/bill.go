// Package bill reads a CycloneDX bill of materials.
package bill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/anchore/packageurl-go"
	"github.com/github/go-spdx/v2/spdxexp"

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

type component struct {
	Name, Version, Purl string
	Licenses            []statedLicence
	Properties          []struct{ Name, Value string }
}

// statedLicence has an SPDX expression, an SPDX id or a free name.
type statedLicence struct {
	License    struct{ ID, Name string }
	Expression string
}

func components(sbom []byte) []component {
	var document struct{ Components []component }
	_ = json.Unmarshal(sbom, &document) // a scan that failed is already a gap
	return slices.DeleteFunc(document.Components, component.isTestData)
}

// isTestData reports whether an npm component is only a package.json that lies inside some installed package.
func (c component) isTestData() bool {
	if !strings.HasPrefix(c.Purl, "pkg:npm/") {
		return false
	}
	for _, property := range c.Properties {
		isPath := strings.HasPrefix(property.Name, "syft:location:") && strings.HasSuffix(property.Name, ":path")
		isOwnCode := !strings.Contains(property.Value, "node_modules/")
		isInstalled := strings.HasSuffix(property.Value, "node_modules/"+c.Name+"/package.json")
		if isPath && (isOwnCode || isInstalled) {
			return false
		}
	}
	return true
}

// ecosystems is keyed by the type in a package URL.
var ecosystems = map[string]string{"npm": reports.Npm, "pypi": reports.PyPI, "golang": reports.Go}

// Packages returns the packages that advisories could name: those of a known ecosystem that have a version.
func Packages(sbom []byte) []reports.Package {
	var packages []reports.Package
	for _, c := range components(sbom) {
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
func Licences(sbom []byte, denied []string) []reports.Finding {
	if len(denied) == 0 {
		return nil
	}
	var findings []reports.Finding
	for _, c := range components(sbom) {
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
