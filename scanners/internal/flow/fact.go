package flow

// Action is something that code does.
type Action int

// The actions, with the fields of a Fact that each of them fills.
const (
	Sends          Action = iota // to the network, at Host if that is written in the code
	Evaluates                    // Text, as code
	RunsCommand                  // Text, through a shell
	RunsFile                     // the file Text, which the same code wrote
	ServesShell                  // joins a shell to a socket that leads to Host
	ReadsSecret                  // the credential file at Secret
	Loads                        // the module Text, whose name was decoded
	CopiesMail                   // to the address Text
	Checks                       // branches on a FixedDate or a Sandbox
	MentionsTarget               // has a URL or an address in the literal Text
)

// Fact is one action, with what is known of the value that it was done with.
type Fact struct {
	Action Action
	File   int   // an index into the files that Trace was given
	Offset int   // in bytes
	Taint  Taint // of the value
	Guard  Taint // of the conditions under which it is done

	Text          string
	Host          string
	Secret        string // the path or the variable from which a Credential came
	HostIsDecoded bool
}

const maxFacts = 200_000

// record notes an action that is done with a value, at the place that is being read.
// The caller fills in the fields of fact that are particular to the action.
func (a *analysis) record(action Action, with *value, fact Fact) {
	fact.Action = action
	fact.File = a.module.index
	fact.Offset = a.offset
	fact.Guard = a.guard & evasion
	fact.Taint = with.allTaint() & inherited
	if fact.Taint.Has(Credential) {
		fact.Secret = with.secret
	}
	if !a.recorded[fact] && len(a.facts) < maxFacts {
		a.recorded[fact] = true
		a.facts = append(a.facts, fact)
	}
}
