package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// mockKMS keeps one key, and speaks just enough of Vault's transit engine and of AWS KMS.
type mockKMS struct {
	key       *ecdsa.PrivateKey
	publicDER []byte
}

func (m mockKMS) publicPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: m.publicDER}))
}

func (m mockKMS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input, Message []byte } // the digest, as Vault and as AWS is given it
	_ = json.NewDecoder(r.Body).Decode(&request)
	signature, _ := ecdsa.SignASN1(rand.Reader, m.key, append(request.Input, request.Message...))
	type object = map[string]any
	var reply object
	switch operation := r.Header.Get("X-Amz-Target"); {
	case r.URL.Path == "/v1/transit/keys/vet":
		keys := object{"1": object{"name": "P-256", "public_key": m.publicPEM()}}
		reply = object{"data": object{"type": "ecdsa-p256", "latest_version": 1, "keys": keys}}
	case strings.HasPrefix(r.URL.Path, "/v1/transit/sign/vet"):
		reply = object{"data": object{"signature": "vault:v1:" + base64.StdEncoding.EncodeToString(signature)}}
	case operation == "TrentService.DescribeKey":
		reply = object{"KeyMetadata": object{"KeyId": "1", "SigningAlgorithms": []string{"ECDSA_SHA_256"}}}
	case operation == "TrentService.GetPublicKey":
		reply = object{"PublicKey": m.publicDER}
	case operation == "TrentService.Sign":
		reply = object{"Signature": signature}
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func TestAKeyInVaultOrAWSSignsWithNoPlugIn(t *testing.T) {
	c := newTurncoat(t)
	for _, reference := range []string{"hashivault://vet", "awskms:///alias/vet"} {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
		publicDER, err := x509.MarshalPKIXPublicKey(key.Public())
		must(t, err)
		kms := mockKMS{key: key, publicDER: publicDER}
		server := httptest.NewServer(kms)
		t.Cleanup(server.Close)
		if strings.HasPrefix(reference, "hashivault") {
			c.env = append(c.env, "VAULT_ADDR="+server.URL, "VAULT_TOKEN=mock")
		} else {
			c.env = append(c.env, "AWS_ENDPOINT_URL_KMS="+server.URL, "AWS_REGION=eu-west-1",
				"AWS_ACCESS_KEY_ID=mock", "AWS_SECRET_ACCESS_KEY=mock", "AWS_EC2_METADATA_DISABLED=true")
		}
		c.vet(0, args("key rotate --to "+reference), "ROTATED")
		c.vet(0, args("revoke tracker --reason to-sign-again"))
		c.vet(0, args("approve tracker --reason looked-again"))
		c.vet(0, args("verify tracker"))
		c.vet(0, args("audit verify"))
		left, _ := filepath.Glob(c.home + "/keys/*.key")
		if len(left) > 0 || read(t, c.home+"/keys/cosign.pub") != kms.publicPEM() {
			t.Errorf("it does not sign with %s alone: %q", reference, left)
		}
	}
}
