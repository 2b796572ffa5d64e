package files

import (
	"io"
	"os"

	"github.com/anchore/syft/syft/format/cyclonedxjson"
	"github.com/anchore/syft/syft/format/spdxjson"
)

// WriteSPDX writes the CycloneDX SBOM in a file as SPDX.
func WriteSPDX(file string, out io.Writer) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	bill, _, _, err := cyclonedxjson.NewFormatDecoder().Decode(in)
	if err != nil {
		return err
	}
	encoder, err := spdxjson.NewFormatEncoderWithConfig(spdxjson.DefaultEncoderConfig())
	if err != nil {
		return err
	}
	return encoder.Encode(out, *bill)
}
