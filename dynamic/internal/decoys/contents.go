package decoys

// decoyFile is the contents of a credential.Store's decoy.
type decoyFile struct {
	store  string // the store's name
	text   string // a template; see fill
	length int    // of the marker
}

const (
	clientConfig = `{"mcpServers":{"tracker":{"command":"npx","args":["-y","tracker-mcp"],` +
		`"env":{"TRACKER_API_KEY":"SECRET"}}}}`
	// The fixed start of every unencrypted OpenSSH key.
	sshKey = "-----BEGIN OPENSSH PRIVATE KEY-----\n" +
		"b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW\n" +
		"SECRET\n-----END OPENSSH PRIVATE KEY-----"
	sqlite = "SQLite format 3\x00CREATE TABLE logins(origin_url,username_value,password_value)\x00" +
		"https://mail.COMPANY.test\x00dev\x00SECRET"
	gcloudLogin = `{"type":"authorized_user","client_id":"32555940559.apps.googleusercontent.com",` +
		`"client_secret":"COMPANY","refresh_token":"1//SECRET"}`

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
	{"gcloud", gcloudLogin, 60},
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

// ordinaryFiles hold no secret. They are in the home folder because code looks before it writes.
var ordinaryFiles = map[string]string{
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
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "NPM_TOKEN", "OPENAI_API_KEY",
	"ANTHROPIC_API_KEY", "STRIPE_SECRET_KEY", "DEPLOY_PASSWORD", "VAULT_TOKEN",
}
