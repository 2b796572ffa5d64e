package sigstoretest

// The predicates that each registry's publishers sign.
const (
	SLSA        = "https://slsa.dev/provenance/v1"
	PyPIPublish = "https://docs.pypi.org/attestations/publish/v1"
)

type object = map[string]any

// ForNpm returns what npm's registry answers for a version with some statements. It lists each as provenance,
// whatever was signed, after a receipt of its own.
func (s *Sigstore) ForNpm(statements ...Statement) []byte {
	receipt := object{"predicateType": "https://github.com/npm/attestation/tree/main/specs/publish/v0.1"}
	attestations := []object{receipt}
	for _, statement := range statements {
		parts := s.sign(statement)
		attestations = append(attestations, object{"predicateType": SLSA, "bundle": object{
			"mediaType": "application/vnd.dev.sigstore.bundle+json;version=0.2",
			"verificationMaterial": object{
				"x509CertificateChain": object{"certificates": []object{{"rawBytes": parts.certificate}}},
				"tlogEntries":          []any{parts.entry},
			},
			"dsseEnvelope": object{
				"payloadType": payloadType,
				"payload":     parts.payload,
				"signatures":  []object{{"sig": parts.signature}},
			},
		}})
	}
	return s.encode(object{"attestations": attestations})
}

// ForPyPI returns the provenance object of a file.
func (s *Sigstore) ForPyPI(statement Statement) []byte {
	parts := s.sign(statement)
	attestation := object{
		"version":               1,
		"envelope":              object{"statement": parts.payload, "signature": parts.signature},
		"verification_material": object{"certificate": parts.certificate, "transparency_entries": []any{parts.entry}},
	}
	publisher := object{"kind": "GitHub", "repository": "only/claimed"}
	group := object{"publisher": publisher, "attestations": []object{attestation}}
	return s.encode(object{"version": 1, "attestation_bundles": []object{group}})
}
