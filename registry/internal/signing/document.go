package signing

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/cosign/v2/pkg/oci/empty"
	"github.com/sigstore/cosign/v2/pkg/oci/mutate"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/cosign/v2/pkg/types"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
)

const (
	documentType = "application/vnd.vet.approvals+json"
	maxDocument  = 64 << 20
)

// SignDocument returns an image whose one layer is a value in a DSSE envelope.
func SignDocument(signer signature.Signer, value any) (v1.Image, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	envelope, err := dsse.WrapSigner(signer, documentType).SignMessage(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	layer, err := static.NewAttestation(envelope, static.WithLayerMediaType(types.DssePayloadType))
	if err != nil {
		return nil, err
	}
	return mutate.AppendSignatures(empty.Signatures(), false, layer)
}

// ReadDocument returns the envelope in an image from SignDocument. It does not fetch it if it is the known one.
func ReadDocument(image v1.Image, known []byte) ([]byte, error) {
	layers, err := image.Layers()
	if err != nil || len(layers) != 1 {
		return nil, errors.Join(err, errors.New("it holds no signed document"))
	}
	if digest, _ := layers[0].Digest(); digest.Hex == fmt.Sprintf("%x", sha256.Sum256(known)) {
		return known, nil
	}
	content, err := layers[0].Compressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, maxDocument))
}

// OpenDocument verifies an envelope, and decodes what it holds.
func OpenDocument(verifier signature.Verifier, envelope []byte, value any) error {
	var payload []byte
	opener := dsse.WrapVerifier(verifier, dsse.WithExpectedPayloadType(documentType), dsse.WithDecodedPayload(&payload))
	if err := opener.VerifySignature(bytes.NewReader(envelope), nil); err != nil {
		return err
	}
	return json.Unmarshal(payload, value)
}
