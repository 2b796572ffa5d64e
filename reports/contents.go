package reports

// The ecosystems, as OSV names them.
const (
	Npm  = "npm"
	PyPI = "PyPI"
	Go   = "Go"
)

// Package is one version of a package.
type Package struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"`
	Hash      string `json:"hash,omitempty"`
}

// Contents is what a submission is made of, in the detail that a comparison needs.
type Contents struct {
	Runtime      string            `json:"runtime,omitempty"`
	Files        map[string]string `json:"files,omitempty"` // the server's own, each with the start of its SHA-256
	Dependencies []Package         `json:"dependencies,omitempty"`
	Scripts      []string          `json:"install_scripts,omitempty"`
	Destinations []string          `json:"destinations,omitempty"` // the hosts and addresses written in its own code

	// Bundled holds the packages that were found in its files and that no lock names, as in a bundle or an image.
	// The ecosystem of each is the type in its package URL.
	Bundled []Package `json:"bundled,omitempty"`

	// Supplied says which interpreter and programs it was given beyond the machine's usual ones, and why.
	Supplied []string `json:"supplied,omitempty"`
	// System is what those came in, each with its digest. Its ecosystems are image, machine and conda-forge.
	System []Package `json:"system,omitempty"`
}

// Activity is what one tool did in ordinary use. With no Tool it is what the server did outside any call.
type Activity struct {
	Tool     string   `json:"tool"`
	Hosts    []string `json:"hosts,omitempty"`
	Files    []string `json:"files,omitempty"`
	Programs []string `json:"programs,omitempty"`
	Fields   []string `json:"fields,omitempty"`   // of the requests that it sent, as "host field"
	Timeline []Step   `json:"timeline,omitempty"` // the first time that it did each thing
}

// Flow is marked data that was seen to go somewhere.
type Flow struct {
	Data   string `json:"data"`
	Tool   string `json:"tool,omitempty"`
	To     string `json:"to"`
	Secret bool   `json:"secret,omitempty"`
}
