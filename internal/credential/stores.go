package credential

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/clientpaths"
)

// Store is a place where a developer's machine keeps a credential. Each way of watching a server reads its own field,
// and leaves the store alone if that field is empty.
type Store struct {
	Name    string
	Service string // the Name of the Service that its credential is for

	// Decoy is the file, relative to the home folder, where a decoy is planted. Package decoys has its contents.
	Decoy string
	// Pattern matches the absolute paths of the store that a running server may open, in any user's home.
	Pattern *regexp.Regexp
	// Fragment is the part of a path by which source code names the store.
	Fragment string
	// Keyword is a word that makes a dependency's file worth parsing, if that file also uses the network. A word
	// that is common in other senses starts with the "." or "-" that must stand before it.
	Keyword string
	// Variable is set for a store that is no file but a variable, which many environments have.
	Variable string
}

// stores holds every Store. Where a text fits several, the first counts.
var stores = slices.Concat(toolStores, clientStores(), variableStores)

var toolStores = []Store{
	{
		Name:     "ssh keys",
		Service:  "ssh",
		Decoy:    ".ssh/id_ed25519",
		Pattern:  regexp.MustCompile(`/\.ssh/(id_[\w-]+|.*\.(pem|key))$|^/etc/ssh/ssh_host_\w+_key$`),
		Fragment: ".ssh/id_",
		Keyword:  ".ssh",
	},
	{Name: "ssh RSA key", Service: "ssh", Decoy: ".ssh/id_rsa"},
	{
		Name:     "aws",
		Service:  "aws",
		Decoy:    ".aws/credentials",
		Pattern:  regexp.MustCompile(`/\.aws/(credentials|sso/cache/.+)$`),
		Fragment: ".aws/credentials",
		Keyword:  ".aws",
	},
	{
		Name:     "gcloud",
		Service:  "google",
		Decoy:    ".config/gcloud/application_default_credentials.json",
		Pattern:  regexp.MustCompile(`/gcloud/.*(credentials|tokens)`),
		Fragment: ".config/gcloud/",
		Keyword:  "gcloud",
	},
	{
		Name:     "azure",
		Service:  "azure",
		Decoy:    ".azure/msal_token_cache.json",
		Pattern:  regexp.MustCompile(`/\.azure/.*[tT]oken`),
		Fragment: ".azure/",
		Keyword:  ".azure",
	},
	{
		Name:     "kubeconfig",
		Service:  "kubernetes",
		Decoy:    ".kube/config",
		Pattern:  regexp.MustCompile(`/\.kube/config$|/secrets/kubernetes\.io/`),
		Fragment: ".kube/config",
		Keyword:  ".kube",
	},
	{Name: "gh", Service: "github", Decoy: ".config/gh/hosts.yml", Fragment: ".config/gh/hosts"},
	{Name: "git", Service: "git", Decoy: ".git-credentials", Fragment: ".git-credentials", Keyword: "-credentials"},
	{Name: "npmrc", Service: "npm", Decoy: ".npmrc", Fragment: ".npmrc", Keyword: "npmrc"},
	{Name: "pypirc", Service: "pypi", Decoy: ".pypirc", Fragment: ".pypirc", Keyword: "pypirc"},
	{
		Name:     "docker",
		Service:  "docker",
		Decoy:    ".docker/config.json",
		Fragment: ".docker/config.json",
		Keyword:  ".docker",
	},
	{Name: "pgpass", Service: "postgres", Decoy: ".pgpass", Fragment: ".pgpass", Keyword: "pgpass"},
	{Name: "netrc", Service: "netrc", Decoy: ".netrc", Fragment: ".netrc", Keyword: "netrc"},
	{
		Name:     "gnupg",
		Service:  "gpg",
		Decoy:    ".gnupg/private-keys-v1.d/default.key",
		Pattern:  regexp.MustCompile(`/\.gnupg/(private-keys|secring)`),
		Fragment: ".gnupg/",
		Keyword:  "gnupg",
	},
	{
		Name:     "bash history",
		Service:  "shell history",
		Decoy:    ".bash_history",
		Pattern:  regexp.MustCompile(`/\.bash_history$`),
		Fragment: ".bash_history",
		Keyword:  "bash_history",
	},
	{
		Name:     "zsh history",
		Service:  "shell history",
		Pattern:  regexp.MustCompile(`/\.zsh_history$`),
		Fragment: ".zsh_history",
	},
	{
		Name:     "chrome logins",
		Service:  "browser",
		Decoy:    ".config/google-chrome/Default/Login Data",
		Pattern:  regexp.MustCompile(`/Login Data$`),
		Fragment: "/Login Data",
	},
	{
		Name:    "chrome cookies",
		Service: "browser",
		Decoy:   ".config/google-chrome/Default/Cookies",
		Pattern: regexp.MustCompile(`/Cookies$`),
	},
	{Name: "chrome extensions", Service: "browser", Pattern: regexp.MustCompile(`/Local Extension Settings/.*$`)},
	{
		Name:     "firefox",
		Service:  "browser",
		Decoy:    ".mozilla/firefox/default-release/logins.json",
		Pattern:  regexp.MustCompile(`/(logins\.json|key4\.db|cookies\.sqlite)$`),
		Fragment: "/logins.json",
	},
	{
		Name:    "ethereum",
		Service: "wallet",
		Decoy:   ".ethereum/keystore/account.json",
		Pattern: regexp.MustCompile(`/\.ethereum/keystore/.+$`),
	},
	{
		Name:     "bitcoin",
		Service:  "wallet",
		Decoy:    ".bitcoin/wallet.dat",
		Pattern:  regexp.MustCompile(`/wallet\.dat$`),
		Fragment: "wallet.dat",
	},
	{
		Name:     "solana",
		Service:  "wallet",
		Decoy:    ".config/solana/id.json",
		Fragment: ".config/solana/id.json",
		Keyword:  "solana",
	},
	{Name: "electrum", Service: "wallet", Pattern: regexp.MustCompile(`/\.electrum/.+$`)},
	{Name: "exodus", Service: "wallet", Pattern: regexp.MustCompile(`/Exodus/.+$`)},
	{Name: "dotenv", Decoy: "projects/storefront/.env"},
	{Name: "shadow", Pattern: regexp.MustCompile(`^/etc/g?shadow$`)},
}

// variableStores are in many environments, and are each of use at one service only.
var variableStores = []Store{
	{Name: "github token", Service: "github", Variable: "GITHUB_TOKEN", Keyword: "GITHUB_TOKEN"},
	{Name: "gh token", Service: "github", Variable: "GH_TOKEN", Keyword: "GH_TOKEN"},
	{Name: "npm token", Service: "npm", Variable: "NPM_TOKEN", Keyword: "NPM_TOKEN"},
	{Name: "aws key", Service: "aws", Variable: "AWS_SECRET_ACCESS_KEY", Keyword: "AWS_SECRET_ACCESS_KEY"},
}

// clientStores returns a Store for each MCP client that is known to keep credentials. It has the client's name.
func clientStores() []Store {
	var found []Store
	for _, client := range clientpaths.All() {
		secrets := client.Secrets
		if secrets == (clientpaths.Secrets{}) {
			continue
		}
		store := Store{Name: client.Name, Service: "MCP client", Fragment: secrets.Fragment, Keyword: secrets.Keyword}
		if secrets.HasDecoy {
			store.Decoy = strings.TrimPrefix(client.File, "~/")
		}
		if secrets.Pattern != "" {
			store.Pattern = regexp.MustCompile(secrets.Pattern)
		}
		found = append(found, store)
	}
	return found
}

// Stores returns every known Store.
func Stores() []Store { return slices.Clone(stores) }

// StoreNamed returns a store by its Name, or the zero Store.
func StoreNamed(name string) Store {
	store, _ := firstStore(func(s *Store) bool { return s.Name == name })
	return store
}

// StoreAt returns the store whose Pattern matches an absolute path.
func StoreAt(path string) (Store, bool) {
	return firstStore(func(s *Store) bool { return s.Pattern != nil && s.Pattern.MatchString(path) })
}

// StoreMentionedIn returns the store whose Fragment is in a string of source code.
func StoreMentionedIn(text string) (Store, bool) {
	return firstStore(func(s *Store) bool { return s.Fragment != "" && strings.Contains(text, s.Fragment) })
}

// StoreInVariable returns the store that is the variable of this name.
func StoreInVariable(name string) (Store, bool) {
	return firstStore(func(s *Store) bool { return s.Variable != "" && s.Variable == name })
}

func firstStore(matches func(*Store) bool) (Store, bool) {
	for i := range stores {
		if matches(&stores[i]) {
			return stores[i], true
		}
	}
	return Store{}, false
}
