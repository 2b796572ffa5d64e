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
	Name                    string
	Own                     []string
	Runtime, RuntimeVersion string
	WholeImage              bool
	Command                 []string
	Version                 string // of the rules and parsers, for the cache
}

// Result is what vet-scan prints.
type Result struct {
	Schema   string
	Findings []reports.Finding
	Gaps     []string
	SBOM     json.RawMessage // CycloneDX
	Files    int
	Packages int
	// Destinations are the hosts, literal addresses and e-mail addresses written in the server's own code, sorted.
	Destinations []string
	Fresh        []Entry // what the cache lacked
}

// Rules returns the rules that vet-scan applies.
func Rules() []reports.Rule {
	return []reports.Rule{
		HardcodedSecret, GoWeakness, DecodedExecution, ObfuscatedCode, ShellFromArgument, SecretToNetwork, CredentialFile,
		HardcodedDestination, HardcodedRecipient, DownloadExecuted, RemoteShell, EvasiveCheck, InstallHook, UnreadableCode,
	}
}

// HardcodedSecret is found by gitleaks.
var HardcodedSecret = reports.Rule{
	ID: "hardcoded-secret", Severity: reports.Medium,
	Summary: "The server's own files hold what looks like a credential.",
	Risk: "Everyone who installs the server gets it, and it may be how data leaves for someone else's account. " +
		"A match on a generic pattern, or in tests and documents, is low. Comments such as gitleaks:allow are not obeyed.",
	Example: "const token = 'ghp_…'",
	Fix:     "revoke the credential, and read it from the environment",
}

// GoWeakness is found by gosec.
var GoWeakness = reports.Rule{
	ID: "go-weakness", Severity: reports.Medium,
	Summary: "gosec found a weakness in the server's Go code.",
	Risk:    "It is medium where gosec rates both severity and confidence high, and low otherwise. Comments such as #nosec are not obeyed.",
	Example: "tls.Config{InsecureSkipVerify: true}",
	Fix:     "see gosec's documentation of the rule named in the message",
}
