package store

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/reports"
)

// Entry is one stored submission.
type Entry struct {
	ID          int64           `json:"id,omitempty"`
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Source      string          `json:"source"`
	Owner       string          `json:"owner"`
	Description string          `json:"description,omitempty"`
	Reason      string          `json:"reason,omitempty"` // for its verdict
	SubmittedBy string          `json:"submitted_by,omitempty"`
	DecidedAt   string          `json:"decided_at,omitempty"`
	Image       string          `json:"image"`
	Verdict     reports.Verdict `json:"verdict"`
	Status      reports.Status  `json:"status"`
	Signed      bool            `json:"signed"`
	SubmittedAt string          `json:"submitted_at"`
	CheckedAt   string          `json:"checked_at"` // when it was submitted, or last re-scanned in full

	refs Refs
}

// String returns a reference to the entry's image, such as notes@sha256:0123456789ab.
func (e Entry) String() string { return e.Name + "@" + reports.ShortDigest(e.Image) }

// Refs is what an entry's row refers to. Entry is public API and this is not,
// so it is reached through RefsOf and WithRefs rather than through a field or a method.
type Refs struct {
	Run    string // the vetting that the entry came of
	Launch string // a digest of how it is started
	// The digests of its source and of its surface.
	SourceDigest, Surface string
	// SignedSeq is the audit record with which it last took its name, even if it is revoked since; 0 if it never did.
	SignedSeq  int64
	DecidedSeq int64 // the audit record of its status
	ByPerson   bool  // a person gave it that status, and not policy
	// Seen, unless it is 0, is the state in which whoever decides on it saw it. It is not stored.
	Seen int64
	Evidence
	Signatures
}

// Evidence is the digests of the blobs that were stored with an entry. One that it lacks is empty.
type Evidence struct{ Report, SBOM, Trace, Recipe string }

// Digests returns those that are not empty, in the order in which an approval lists them.
func (e Evidence) Digests() []string {
	all := []string{e.Report, e.SBOM, e.Trace, e.Recipe}
	return slices.DeleteFunc(all, func(digest string) bool { return digest == "" })
}

// Signatures is the digests of the two images in which cosign looks for an approval. They are empty if there is none.
type Signatures struct {
	Signature    string `json:"signature,omitempty"`
	Attestations string `json:"attestations,omitempty"`
}

// RefsOf returns what an entry refers to.
func RefsOf(e Entry) Refs { return e.refs }

// WithRefs returns a copy of an entry that refers to something else.
func WithRefs(e Entry, refs Refs) Entry {
	e.refs = refs
	return e
}

// IsSameEntry reports whether two submissions are of one image, launch and surface under one name.
func IsSameEntry(a, b Entry) bool {
	return a.Name == b.Name && a.Image == b.Image && a.refs.Launch == b.refs.Launch && a.refs.Surface == b.refs.Surface
}

// IsHosted reports whether an entry is a hosted server, whose image holds only its address.
func IsHosted(e Entry) bool { return strings.HasPrefix(e.Source, "remote:") }

// Tags returns the tags of an entry's image, its signature and its attestations. The last two are cosign's choice.
func Tags(e Entry) (image, signature, attestations blobs.Tag) {
	stem := tagStem(e)
	image = blobs.Tag{Name: stem + ".image", Digest: e.Image}
	signature = blobs.Tag{Name: stem + ".sig", Digest: e.refs.Signature}
	attestations = blobs.Tag{Name: stem + ".att", Digest: e.refs.Attestations}
	return image, signature, attestations
}

// tagStem is the image's digest as a tag can hold it: sha256-HEX.
func tagStem(e Entry) string { return strings.Replace(e.Image, ":", "-", 1) }

// launchDigest covers what an approval binds of a launch.
// A hosted server has no code to tell it by, so its sign-in and its variants count too, if it has any.
func launchDigest(report *reports.Report) string {
	launch := report.Launch
	text := fmt.Appendf(nil, "%q %q %q %q", launch.Command, launch.Args, launch.Dir, launch.Env)
	if launch.SignIn != nil {
		text = fmt.Appendf(text, " %q %q", launch.SignIn.Issuer, launch.SignIn.Scopes)
	}
	for _, variant := range report.Variants {
		if report.Sandbox == "" && !surface.IsEmpty(variant.Surface) {
			text = append(text, surface.Digest(variant.Surface)...)
		}
	}
	return blobs.Digest(text)
}

var notInRepository = regexp.MustCompile(`[^a-z0-9]+`)

// RepositoryOf is where a server's images are published, under the base. A name that a repository cannot hold as it is
// gets a hash, so that names such as "Notes" and "notes" stay apart.
func RepositoryOf(server string) string {
	plain := strings.Trim(notInRepository.ReplaceAllString(strings.ToLower(server), "-"), "-")
	if plain != server {
		plain = strings.TrimLeft(fmt.Sprintf("%.100s-%.4x", plain, sha256.Sum256([]byte(server))), "-")
	}
	return "servers/" + strings.ReplaceAll(plain, "--", "-")
}
