package keys_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/storetest"
)

func newFolder(t *testing.T) *keys.Folder {
	t.Helper()
	t.Setenv("VET_KEY_PASSPHRASE", "")
	folder := &keys.Folder{Dir: filepath.Join(t.TempDir(), "keys")}
	storetest.OK(t, folder.Ensure())
	return folder
}

func privateKeyFiles(folder *keys.Folder) []string {
	return storetest.Must(filepath.Glob(filepath.Join(folder.Dir, "*.key")))
}

func TestARotationIsSeenThroughAnotherHandle(t *testing.T) {
	folder := newFolder(t)
	storetest.Must(folder.Signer())
	elsewhere := &keys.Folder{Dir: folder.Dir}
	key := storetest.Must(elsewhere.Rotate(""))

	signature := storetest.Must(storetest.Must(folder.Signer()).SignMessage(strings.NewReader("text")))
	var verifies []bool
	for _, verifier := range folder.AllVerifiers() {
		err := verifier.VerifySignature(bytes.NewReader(signature), strings.NewReader("text"))
		verifies = append(verifies, err == nil)
	}
	storetest.Equal(t, verifies, "[false true]")
	storetest.Equal(t, string(storetest.Must(os.ReadFile(folder.PublicKeyPath()))), key.Public)
	storetest.Equal(t, len(privateKeyFiles(folder)), "1")
}

func TestAFailedRotationLeavesTheKeyAsItWas(t *testing.T) {
	folder := newFolder(t)
	for source, words := range map[string]string{
		privateKeyFiles(folder)[0]:           "has been used here before",
		folder.PublicKeyPath():               "load the signing key",
		filepath.Join(folder.Dir, "missing"): "no such file",
	} {
		_, err := folder.Rotate(source)
		storetest.Fails(t, err, words)
	}
	storetest.Must(folder.Signer())
	storetest.Equal(t, []int{len(storetest.Must(folder.Keys())), len(privateKeyFiles(folder))}, "[1 1]")
}

func TestOnlyAnEarlierKeyCanBeDistrusted(t *testing.T) {
	folder := newFolder(t)
	first := storetest.Must(folder.Ring()).Present()
	storetest.Fails(t, folder.Distrust(first.ID), "still signs")
	storetest.Fails(t, folder.Distrust("0000"), `there is no key "0000"`)
	storetest.Must(folder.Rotate(""))
	storetest.OK(t, folder.Distrust(first.ID))
	storetest.Must(folder.Rotate(""))
	storetest.Equal(t, storetest.Must(folder.Keys())[0].Distrusted, "true")
	storetest.Equal(t, []int{len(folder.AllVerifiers()), len(folder.TrustedVerifiers())}, "[3 2]")
}

func TestAPrivateKeyOfAnotherPairDoesNotSign(t *testing.T) {
	folder := newFolder(t)
	storetest.OK(t, os.Rename(privateKeyFiles(newFolder(t))[0], privateKeyFiles(folder)[0]))
	_, err := folder.Signer()
	storetest.Fails(t, err, "is not the one that the registry's public key belongs to")
}

func TestWithADamagedRingNothingVerifies(t *testing.T) {
	folder := newFolder(t)
	storetest.Equal(t, len(folder.AllVerifiers()), "1")
	for _, text := range []string{"", "{}", `{"schema":"vet.keys/v2","keys":[{}]}`} {
		storetest.OK(t, os.WriteFile(filepath.Join(folder.Dir, "ring.json"), []byte(text), 0o600))
		_, err := folder.Ring()
		storetest.Fails(t, err, "ring.json is not in the format vet.keys/v1")
		storetest.Equal(t, len(folder.AllVerifiers()), "0")
	}
}

func TestATrustedKeyThatCannotBeReadIsNamed(t *testing.T) {
	sound := storetest.Must(newFolder(t).Ring()).Present().Public
	_, err := keys.ParseTrusted([]string{sound, "not a key"})
	storetest.Fails(t, err, "trusted key number 2")
}
