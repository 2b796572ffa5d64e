// Package filescan is what vet and vet-scan have in common. It imports no scanner, so that vet starts fast.
package filescan

import (
	"encoding/json"

	"vet.invalid/vet/reports"
)

// Schema changes whenever the two programs would misunderstand each other.
const Schema = "vet.filescan/v2"

// Where vet-scan finds its Request, the cache, and an image that is to be catalogued whole.
const (
	RequestPath = "/run/scan.json"
	CachePath   = "/run/cache"
	ImagePath   = "/run/image"
)

// Request says what is being scanned.
type Request struct {
	Name           string
	Own            []string // the files and folders that are not dependencies
	Runtime        string   // such as "node"
	RuntimeVersion string
	WholeImage     bool // whether to list the packages of all of ImagePath, not only those of the application
	Command        []string
	Version        string // of the rules and parsers, for the cache
}

// Result is what vet-scan prints.
type Result struct {
	Schema   string
	Findings []reports.Finding
	Gaps     []string
	SBOM     json.RawMessage // CycloneDX
	Files    int             // how many are the server's own
	Packages int             // how many are in the SBOM
	// Destinations are the hosts, literal addresses and e-mail addresses written in the server's own code, sorted.
	Destinations []string
	Fresh        []Entry // what the cache lacked
}
