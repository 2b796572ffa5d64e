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
	ID: "denied-licence", Severity: reports.Critical,
	Summary: "A package in the image has a licence that policy denies.",
	Risk:    "The company could not use it on its terms. A package that offers a choice of licences passes if one of them is not denied.",
	Example: "licenses: {deny: [AGPL-*]} in the policy, and a dependency under AGPL-3.0-only",
	Fix:     "replace the package, or have an admin waive the finding",
}

type component struct {
	Name, Version, Purl string
	Licenses            []struct {
		License    struct{ ID, Name string }
		Expression string
	}
	Properties []struct{ Name, Value string }
}

// components leaves out a package.json that is only some package's test data.
func components(sbom []byte) []component {
	var document struct{ Components []component }
	_ = json.Unmarshal(sbom, &document) // a scan that failed is already a gap
	return slices.DeleteFunc(document.Components, func(c component) bool {
		return strings.HasPrefix(c.Purl, "pkg:npm/") && !slices.ContainsFunc(c.Properties, func(p struct{ Name, Value string }) bool {
			return strings.HasPrefix(p.Name, "syft:location:") && strings.HasSuffix(p.Name, ":path") &&
				(!strings.Contains(p.Value, "node_modules/") || strings.HasSuffix(p.Value, "node_modules/"+c.Name+"/package.json"))
		})
	})
}

var ecosystems = map[string]string{"npm": reports.Npm, "pypi": reports.PyPI, "golang": reports.Go}

// Packages returns those of the ecosystems that have advisories.
func Packages(sbom []byte) (packages []reports.Package) {
	for _, c := range components(sbom) {
		if purl, err := packageurl.FromString(c.Purl); err == nil && ecosystems[purl.Type] != "" && strings.ContainsAny(c.Version, "0123456789") {
			packages = append(packages, reports.Package{Ecosystem: ecosystems[purl.Type], Name: c.Name, Version: strings.TrimPrefix(c.Version, "go")})
		}
	}
	return packages
}

// Licences finds the packages that can only be used under a licence which one of some patterns matches.
func Licences(sbom []byte, denied []string) (findings []reports.Finding) {
	if len(denied) == 0 {
		return nil
	}
	isDenied := func(licence string) bool {
		return slices.ContainsFunc(denied, func(pattern string) bool {
			licence, pattern := strings.ToLower(licence), strings.ToLower(pattern)
			matched, _ := path.Match(pattern, licence)
			return matched || strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(licence, "+"), "-only"), "-or-later") == pattern
		})
	}
	for _, c := range components(sbom) {
		for _, stated := range c.Licenses {
			expression := cmp.Or(stated.Expression, stated.License.ID, stated.License.Name)
			named, err := spdxexp.ExtractLicenses(expression)
			usable := !isDenied(expression)
			if allowed := slices.DeleteFunc(slices.Clone(named), isDenied); err == nil && len(allowed) < len(named) {
				usable, _ = spdxexp.Satisfies(expression, allowed)
			}
			if !usable {
				finding := DeniedLicence.Finding(reports.StageStatic, fmt.Sprintf("the package %s %s is under %s, which policy denies", c.Name, c.Version, expression))
				finding.Subject = c.Name
				findings = append(findings, finding)
			}
		}
	}
	return findings
}
