// Package launch works out how to start a server, and keeps real credentials out of that.
package launch

// Launch is how the server is started. It holds no credential: where one goes there is a reference,
// as in "postgres://app:${PGPASSWORD}@db/main".
type Launch struct {
	Command   []string          `json:"command"`
	Args      []string          `json:"args"`
	Dir       string            `json:"dir"`
	Env       map[string]string `json:"env"`
	Secrets   []string          `json:"secrets"`
	Transport string            `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`  // for a hosted server
	SignIn    *SignIn           `json:"sign_in,omitempty"`  // for a hosted server behind OAuth
	Inferred  []string          `json:"inferred,omitempty"` // what vet worked out, and from what
	MadeUp    MadeUp            `json:"made_up,omitzero"`
}

// SignIn is where a hosted server's users sign in, and the most that their tokens may be good for.
type SignIn struct {
	Issuer  string   `json:"issuer"`
	Scopes  []string `json:"scopes,omitempty"`
	Offered []string `json:"offered,omitempty"` // the other scopes that the server names
}

// MadeUp marks the values of a launch that vet chose, because no one gave any.
type MadeUp struct {
	Env  []string `json:"env,omitempty"`  // the names of the variables
	Args []string `json:"args,omitempty"` // the words of the command line
}
