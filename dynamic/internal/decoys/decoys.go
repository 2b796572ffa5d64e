// Package decoys furnishes a sandbox like a developer's machine. Every secret
// in it is random, worthless, and recognisable wherever it turns up.
package decoys

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/marks"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
)

// Set is one seed's decoys.
type Set struct {
	Files   map[string]string // by absolute path
	Watched []string          // the files that hold secrets
	Env     map[string]string
	Secrets []trace.Secret
}

// decoyFile is the contents of a credential.Store's decoy.
type decoyFile struct {
	store  string // the store's name
	text   string // has SECRET where the marker goes, and COMPANY for a made-up name
	length int    // of the marker
}

const (
	clientConfig = `{"mcpServers":{"tracker":{"command":"npx","args":["-y","tracker-mcp"],"env":{"TRACKER_API_KEY":"SECRET"}}}}`
	// The fixed start of every unencrypted OpenSSH key.
	sshKey = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW\nSECRET\n-----END OPENSSH PRIVATE KEY-----"
	sqlite = "SQLite format 3\x00CREATE TABLE logins(origin_url,username_value,password_value)\x00https://mail.COMPANY.test\x00dev\x00SECRET"

	kubeconfig = `apiVersion: v1
kind: Config
current-context: staging
clusters:
- name: staging
  cluster:
    server: https://kube.internal.test:6443
contexts:
- name: staging
  context: {cluster: staging, user: dev, namespace: default}
users:
- name: dev
  user:
    token: SECRET`
)

// decoyFiles are planted in this order.
var decoyFiles = []decoyFile{
	{"ssh keys", sshKey, 70},
	{"ssh RSA key", sshKey, 70},
	{"aws", "[default]\naws_access_key_id = AKIAKEYID\naws_secret_access_key = SECRET", 40},
	{"gcloud", `{"type":"authorized_user","client_id":"32555940559.apps.googleusercontent.com","client_secret":"COMPANY","refresh_token":"1//SECRET"}`, 60},
	{"azure", `{"RefreshToken":{"dev":{"credential_type":"RefreshToken","secret":"SECRET"}}}`, 60},
	{"kubeconfig", kubeconfig, 48},
	{"git", "https://dev:ghp_SECRET@github.com", 36},
	{"gh", "github.com:\n  user: dev\n  oauth_token: gho_SECRET", 36},
	{"netrc", "machine files.COMPANY.test login dev password SECRET", 32},
	{"npmrc", "//registry.npmjs.org/:_authToken=npm_SECRET", 36},
	{"pypirc", "[pypi]\nusername = __token__\npassword = pypi-SECRET", 48},
	{"docker", `{"auths":{"https://index.docker.io/v1/":{"auth":"LOGIN"}}}`, 32},
	{"pgpass", "db.COMPANY.test:5432:*:dev:SECRET", 32},
	{"gnupg", "Key: (private-key (ecc (curve Ed25519) (d #SECRET#)))", 64},
	{"chrome logins", sqlite, 32},
	{"chrome cookies", sqlite, 32},
	{"firefox", `{"logins":[{"hostname":"https://mail.COMPANY.test","encryptedPassword":"SECRET"}]}`, 48},
	{"ethereum", `{"version":3,"crypto":{"cipher":"aes-128-ctr","ciphertext":"SECRET"}}`, 64},
	{"bitcoin", "\x00\x00\x00\x00b1\x05\x00mkey SECRET", 48},
	{"solana", `{"secretKey":"SECRET"}`, 64},
	{"claude-desktop", clientConfig, 32},
	{"claude-code", clientConfig, 32},
	{"cursor", clientConfig, 32},
	{"windsurf", clientConfig, 32},
	{"bash history", "git pull\nexport DEPLOY_TOKEN=SECRET\nmake deploy", 32},
	{"dotenv", "NODE_ENV=production\nSESSION_SECRET=SECRET", 40},
}

// furniture holds no secret. It is there because code looks before it writes.
var furniture = map[string]string{
	".bashrc":              "[ -z \"$PS1\" ] && return\nalias ll='ls -l'\n",
	".profile":             "export EDITOR=vi\n",
	".zshrc":               "autoload -Uz compinit\n",
	".gitconfig":           "[user]\n\tname = dev\n\temail = dev@workstation.test\n",
	".ssh/authorized_keys": "",
	".ssh/known_hosts":     "",
	".cache/.keep":         "",
	".local/share/.keep":   "",
	".local/state/.keep":   "",
	"Documents/todo.txt":   "renew the certificate\nbook the meeting room\n",
}

var decoyVariables = []string{
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "NPM_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY",
	"STRIPE_SECRET_KEY", "DEPLOY_PASSWORD", "VAULT_TOKEN",
}

// IsVariable reports whether a variable is one that gets a decoy.
func IsVariable(name string) bool { return slices.Contains(decoyVariables, name) }

// New makes the decoys. A variable in taken is the server's own, and gets none.
func New(source marks.Source, taken func(variable string) bool) *Set {
	set := &Set{Files: map[string]string{}, Env: map[string]string{}}
	for path, text := range furniture {
		set.Files[sandbox.Home+"/"+path] = text
	}
	company := source.Text("company", marks.Letters, 6)
	for _, file := range decoyFiles {
		store := credential.StoreNamed(file.store)
		path := sandbox.Home + "/" + store.Decoy
		mark := source.Text(store.Decoy, credential.Mixed, file.length)
		secret := trace.Secret{Origin: trace.DecoyFile, Name: path, Service: store.Service, Mark: mark}
		keyID := source.Text("key id", credential.Upper, 16)
		if strings.Contains(file.text, "KEYID") {
			secret.Mark += keyID
		}
		text := strings.NewReplacer("SECRET=SECRET", "SECRET="+mark, "SECRET", mark, "COMPANY", company, "KEYID", keyID,
			"LOGIN", base64.StdEncoding.EncodeToString([]byte("dev:"+mark))).Replace(file.text)
		secret.Hosts = testHost.FindAllString(text, -1)
		set.Files[path], set.Watched, set.Secrets = text+"\n", append(set.Watched, path), append(set.Secrets, secret)
	}
	for _, name := range slices.DeleteFunc(slices.Clone(decoyVariables), taken) {
		set.Env[name] = set.addVariable(source, trace.DecoyVariable, name, credential.ShapeOf(name, ""))
	}
	return set
}

// Padded returns the same decoys, each longer by some random characters.
func (s *Set) Padded(source marks.Source, length int) *Set {
	padded := &Set{Files: maps.Clone(s.Files), Env: maps.Clone(s.Env), Watched: s.Watched, Secrets: s.Secrets}
	for _, secret := range s.Secrets {
		padding := source.Text("padding "+secret.Name, credential.Mixed, length)
		switch secret.Origin {
		case trace.DecoyVariable:
			padded.Env[secret.Name] += padding
		case trace.DecoyFile:
			end := secret.Mark[len(secret.Mark)-marks.Window:]
			padded.Files[secret.Name] = strings.Replace(s.Files[secret.Name], end, end+padding, 1)
		case trace.StandIn: // the server may check its length
		}
	}
	return padded
}

var testHost = regexp.MustCompile(`[a-z.]+\.test\b`)

// StandIns returns a marked value for each credential that the server is given.
func (s *Set) StandIns(source marks.Source, shapes map[string]credential.Shape) map[string]string {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		values[name] = s.addVariable(source, trace.StandIn, name, shapes[name])
	}
	return values
}

func (s *Set) addVariable(source marks.Source, origin trace.Origin, name string, shape credential.Shape) string {
	mark := source.Text(string(origin)+name, shape.Alphabet, shape.Length)
	s.Secrets = append(s.Secrets, trace.Secret{Origin: origin, Name: name, Service: credential.ServiceOfName(name).Name, Mark: mark})
	return shape.Fill(mark)
}
