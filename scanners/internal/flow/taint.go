package flow

import (
	"strings"

	"vet.invalid/vet/internal/credential"
)

// Taint is a set of flags that say where a value came from, and what kind of thing it is.
type Taint uint32

// The taints. The private ones are steps on the way to the exported ones, or to an Action.
const (
	Argument    Taint = 1 << iota // a tool's argument, not quoted
	Environment                   // every variable, not one
	Credential                    // the content of a credential store
	Selected                      // only a part of one of the two above
	Downloaded                    // from the network
	Decoded                       // decoded from what the package itself ships
	FixedDate                     // the clock, compared with a date written in the code
	Sandbox                       // a sign of a container, a virtual machine or a debugger

	shipped         // opaque data from the package itself
	connection      // a socket, a request or a client
	shell           // a running shell
	clock           // the present time
	date            // a date written in the code
	environmentTest // the answer to a question about the whole Environment
	varies          // the text is one of several
)

const (
	secrets = Environment | Credential
	// evasion holds the taints of a condition by which code can tell that it is being watched.
	evasion = FixedDate | Sandbox
	// inherited holds the taints that a value passes to whatever is made from it.
	inherited = Argument | secrets | Selected | Downloaded | Decoded | evasion |
		shipped | clock | date | environmentTest
)

// Has reports whether t has any of some taints.
func (t Taint) Has(some Taint) bool { return t&some != 0 }

// IsVariable reports whether a Fact's Secret is a variable rather than a file.
func IsVariable(secret string) bool {
	_, found := credential.StoreInVariable(secret)
	return found
}

// CredentialService names the service whose credentials are kept at a path or in a variable, if any.
func CredentialService(path string) string {
	if store, found := credential.StoreInVariable(path); found {
		return store.Service
	}
	const shortestPath, longestPath = 6, 200
	if len(path) < shortestPath || len(path) > longestPath || strings.HasSuffix(path, ".pub") {
		return ""
	}
	if strings.HasSuffix(path, ".ssh/"+Hole) {
		return "ssh"
	}
	store, _ := credential.StoreMentionedIn(path)
	return store.Service
}
