package tree

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestSecretNames(t *testing.T) {
	secrets := ".env .ENV.local prod.env .npmrc id_ed25519 server.pem gcp-service-account.json api_keys.yaml .aws"
	for name := range strings.FieldsSeq(secrets) {
		pintest.Equal(t, name, secretName.MatchString(name), true)
	}
	for name := range strings.FieldsSeq("env.js id_rsa.pub secrets.py tokenizer.json monkey.txt package.json") {
		pintest.Equal(t, name, secretName.MatchString(name), false)
	}
}

func TestCopyFolderLeavesOutToolStateAndIgnoredSecrets(t *testing.T) {
	repository := pintest.Folder(t, pintest.Files{
		".git/info/exclude":        "*.pem\n",
		".gitignore":               "# a comment\n.env\ndist\n",
		"server/.env":              "ignored by the repository",
		"server/tls.pem":           "excluded",
		"server/fixture.key":       "not ignored",
		"server/dist/index.js":     "ignored, but no secret",
		"server/lib/.gitignore":    "*.key\n",
		"server/lib/own.key":       "ignored by its own folder",
		"server/.hg/store":         "",
		"server/__pycache__/a.pyc": "",
		"server/env/pyvenv.cfg":    "",
		"server/unwanted":          "",
	})
	to := t.TempDir()
	secrets, err := CopyFolder(repository+"/server", to, func(name string) bool { return name == "unwanted" })
	pintest.Must(t, err)
	pintest.Equal(t, "secrets", secrets, []string{".env", "lib/own.key", "tls.pem"})
	copied := slices.Sorted(maps.Keys(pintest.Read(t, to)))
	pintest.Equal(t, "copied", copied, []string{"dist/index.js", "fixture.key", "lib/.gitignore"})
}
