// Package sbom reads a bill of materials in CycloneDX.
package sbom

import (
	"encoding/json"
	"slices"
	"strings"
)

// Component is a package that a bill names.
type Component struct {
	Name, Version, Purl string
	Licenses            []Licence
	Properties          []struct{ Name, Value string }
}

// Licence has an SPDX expression, an SPDX id or a free name.
type Licence struct {
	License    struct{ ID, Name string }
	Expression string
}

// Components returns the components of a bill. One that cannot be read has none.
func Components(bill []byte) []Component {
	var document struct{ Components []Component }
	_ = json.Unmarshal(bill, &document) // a scan that failed is already a gap
	return slices.DeleteFunc(document.Components, Component.isTestData)
}

// Inside returns the packages that a server is made of: the components that have a package URL and a version.
// It returns none if the bill names only the server itself and its interpreter, since that says nothing of the rest.
func Inside(bill []byte) []Component {
	packages := slices.DeleteFunc(Components(bill), func(c Component) bool { return c.Purl == "" || c.Version == "" })
	libraries := 0
	for _, p := range packages {
		if !strings.HasPrefix(p.Purl, "pkg:generic/") {
			libraries++
		}
	}
	if libraries <= 1 {
		return nil
	}
	return packages
}

// isTestData reports whether an npm component is only a package.json that lies inside some installed package.
func (c Component) isTestData() bool {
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
