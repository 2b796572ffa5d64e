package credential

import (
	"regexp"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

// Service is an issuer of credentials. Its lists are separated by spaces.
type Service struct {
	Name     string
	Topics   string // words by which a name or a stated purpose speaks of it
	Sites    string // the registered names of its hosts, without their suffix
	Programs string // its own clients, which read its credentials as a matter of course
	Prefix   string // of its tokens
	Length   int    // of the random part of its tokens

	// LoginHosts matches the hosts at which its clients log in. Unlike some hosts of its Sites, none is a customer's.
	LoginHosts *regexp.Regexp
	// SharesFile is set if its credential is kept in the file that also says where its host is.
	SharesFile bool
}

var services = []Service{
	{Name: "ssh", Topics: "ssh sftp scp openssh", Programs: "ssh scp sftp ssh-add ssh-keygen"},
	{
		Name:       "aws",
		Topics:     "aws awslabs s3 ec2 dynamodb bedrock cloudwatch cloudformation boto3 sqs",
		Sites:      "amazonaws aws amazon",
		Programs:   "aws",
		LoginHosts: regexp.MustCompile(`^[a-z\d-]+(\.[a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com$`),
	},
	{
		Name:       "google",
		Topics:     "gcp gcloud google bigquery firebase firestore gke gmail gemini vertex",
		Sites:      "googleapis google",
		Programs:   "gcloud gsutil bq",
		Prefix:     "AIza",
		Length:     35,
		LoginHosts: oneOf("oauth2.googleapis.com www.googleapis.com accounts.google.com"),
	},
	{
		Name:       "azure",
		Topics:     "azure entra aks",
		Sites:      "azure microsoft microsoftonline windows visualstudio",
		Programs:   "az",
		LoginHosts: oneOf("login.microsoftonline.com"),
	},
	{
		Name:       "kubernetes",
		Topics:     "kubernetes k8s kubectl kubeconfig kube helm openshift",
		Programs:   "kubectl helm oc",
		SharesFile: true,
	},
	{
		Name:       "github",
		Topics:     "github gh",
		Sites:      "github githubusercontent githubcopilot ghcr",
		Programs:   "gh git git-remote-https",
		Prefix:     "ghp_",
		Length:     36,
		LoginHosts: githubHosts,
	},
	{Name: "gitlab", Topics: "gitlab", Sites: "gitlab", Programs: "glab", Prefix: "glpat-", Length: 20},
	{
		Name:       "git",
		Topics:     "git github gitlab",
		Sites:      "github",
		Programs:   "git git-remote-https git-credential-store gh",
		LoginHosts: githubHosts,
	},
	{
		Name:       "npm",
		Topics:     "npm npmjs npmrc yarn pnpm",
		Sites:      "npmjs yarnpkg npm",
		Programs:   "npm npx yarn pnpm npm-cli.js npx-cli.js yarn.js pnpm.cjs",
		Prefix:     "npm_",
		Length:     36,
		LoginHosts: oneOf("registry.npmjs.org registry.npmjs.com registry.yarnpkg.com"),
		SharesFile: true,
	},
	{
		Name:       "pypi",
		Topics:     "pypi twine",
		Sites:      "pypi",
		Programs:   "twine",
		Prefix:     "pypi-",
		LoginHosts: oneOf("pypi.org upload.pypi.org"),
		SharesFile: true,
	},
	{
		Name:       "docker",
		Topics:     "docker dockerhub podman oci",
		Sites:      "docker",
		Programs:   "docker podman crane skopeo helm",
		LoginHosts: oneOf("index.docker.io auth.docker.io registry-1.docker.io hub.docker.com"),
		SharesFile: true,
	},
	{Name: "postgres", Topics: "postgres postgresql psql pg pgpassword", Programs: "psql pg_dump"},
	{Name: "netrc", Topics: "netrc", Programs: "curl wget git git-remote-https pip"},
	{Name: "browser", Topics: "browser chrome chromium firefox"},
	{Name: "wallet", Topics: "wallet wallets solana ethereum"},
	{Name: "gpg", Topics: "gpg pgp gnupg", Programs: "gpg"},
	{Name: "shell history", Topics: "bash_history"},
	{Name: "MCP client", Topics: "claude_desktop_config mcpservers"},
	{Name: "openai", Topics: "openai", Sites: "openai", Prefix: "sk-", Length: 48},
	{Name: "anthropic", Topics: "anthropic", Sites: "anthropic", Prefix: "sk-ant-api03-", Length: 64},
	{Name: "slack", Topics: "slack", Sites: "slack", Prefix: "xoxb-"},
	{Name: "stripe", Topics: "stripe", Sites: "stripe", Prefix: "sk_test_", Length: 32},
	{Name: "huggingface", Topics: "huggingface hf", Sites: "huggingface hf", Prefix: "hf_", Length: 34},
	{Name: "atlassian", Topics: "atlassian jira confluence bitbucket", Sites: "atlassian bitbucket jira"},
}

var githubHosts = oneOf("github.com api.github.com uploads.github.com raw.githubusercontent.com ghcr.io")

// oneOf returns a pattern that matches just the hosts of a space-separated list.
func oneOf(hosts string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.ReplaceAll(regexp.QuoteMeta(hosts), " ", "|") + `)$`)
}

// ServiceNamed returns a service by its Name, or the zero Service.
func ServiceNamed(name string) Service {
	for _, service := range services {
		if service.Name == name {
			return service
		}
	}
	return Service{}
}

// ServiceOfName returns the service that a variable's name speaks of, or the zero Service.
func ServiceOfName(name string) Service {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' })
	for _, service := range services {
		if words.Any(parts, service.Topics) {
			return service
		}
	}
	return Service{}
}
