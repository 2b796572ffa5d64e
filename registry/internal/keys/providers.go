package keys

import (
	// These are the providers that cosign has. Each registers the scheme of its references, such as awskms://.
	// Any other scheme is left to a plug-in on the PATH.
	_ "github.com/sigstore/sigstore/pkg/signature/kms/aws"
	_ "github.com/sigstore/sigstore/pkg/signature/kms/azure"
	_ "github.com/sigstore/sigstore/pkg/signature/kms/gcp"
	_ "github.com/sigstore/sigstore/pkg/signature/kms/hashivault"
)
