// Command sigstore-kms-mock is a KMS plug-in whose keys are files, named as mock:///PATH.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature/kms/cliplugin/handler"
	"github.com/sigstore/sigstore/pkg/signature/kms/fake"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(handler.WriteErrorResponse(os.Stdout, err))
	}
	return value
}

func main() {
	args := must(handler.GetPluginArgs(os.Args))
	pem := must(os.ReadFile(strings.TrimPrefix(args.InitOptions.KeyResourceID, "mock://")))
	key := must(cryptoutils.UnmarshalPEMToPrivateKey(pem, nil))
	signer := must(fake.LoadSignerVerifier(context.WithValue(context.Background(), fake.KmsCtxKey{}, key), args.InitOptions.HashFunc))
	must(handler.Dispatch(os.Stdout, os.Stdin, args, signer))
}
