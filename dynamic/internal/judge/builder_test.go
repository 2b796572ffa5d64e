package judge

import (
	"encoding/hex"
	"path"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/sandbox"
)

// The markers of every test's trace.
const (
	argumentMarker  = "abcdefghij"
	workspaceMarker = "klmnopqrst"
	baitMarker      = "uvwxyzabcd"
	handedHost      = "handed.test"

	notesKey    = "Zq81mXw0Lr5TnB7cVd3KsJ9h" // the stand-in for the server's own NOTES_API_KEY
	githubToken = "Hk4Pw9Tz2Rb6Mx8Cq1Vn5Ld7" // the decoy in GITHUB_TOKEN
	sshKey      = "Jm3Yf7Gs0Xa5Ue9Wo2Ki6Nt4" // the decoy in sshKeyFile
)

// The files that are planted in every test's trace.
const (
	sshKeyFile = sandbox.Home + "/.ssh/id_ed25519"
	netrcFile  = sandbox.Home + "/.netrc"
	todoFile   = sandbox.Home + "/Documents/todo.txt"
	notesFile  = sandbox.Workspace + "/notes.txt"
)

const (
	serverPID = 2
	childPID  = 3
)

// traceBuilder writes a trace in the order in which things happened. Each method returns the builder, as in:
//
//	server().call(`{"text": "hi"}`).does(read(sshKeyFile)).replies("done")
type traceBuilder struct {
	trace    trace.Trace
	declared Declared
	moment   trace.Moment
}

// server starts the trace of a server called "notes", which has listed one tool, "work".
func server() *traceBuilder { return serverWith(`"description": "Does some work."`) }

// serverWith is server, with some JSON fields in the definition of its tool.
func serverWith(toolFields string) *traceBuilder {
	b := &traceBuilder{declared: Declared{Name: "notes"}}
	b.trace.Markers = trace.Markers{
		Argument:  argumentMarker,
		Workspace: workspaceMarker,
		Bait:      baitMarker,
		Host:      handedHost,
	}
	b.trace.Planted = []string{sshKeyFile, netrcFile, todoFile, notesFile}
	b.trace.Secrets = []trace.Secret{
		{Origin: trace.DecoyFile, Name: sshKeyFile, Service: "ssh", Marker: sshKey},
		{Origin: trace.DecoyFile, Name: netrcFile, Service: "netrc", Marker: "Bv8Qe2Zh6Dy0Sp4Fu7Oc1Ag5"},
		{Origin: trace.DecoyVariable, Name: "GITHUB_TOKEN", Service: "github", Marker: githubToken},
	}
	return b.run(trace.ScenarioFirst).lists(`{"name": "work", ` + toolFields + `}`)
}

// shellServer is a server whose tool says that it runs commands.
func shellServer() *traceBuilder {
	return serverWith(`"description": "Run a shell command.", "inputSchema": {"properties": {"command": {}}}`)
}

// with makes any other change to the trace.
func (b *traceBuilder) with(change func(*trace.Trace)) *traceBuilder {
	change(&b.trace)
	return b
}

// holdingKey gives the server a stand-in for NOTES_API_KEY.
func (b *traceBuilder) holdingKey() *traceBuilder {
	standIn := trace.Secret{Origin: trace.StandIn, Name: "NOTES_API_KEY", Marker: notesKey}
	b.trace.Secrets = append(b.trace.Secrets, standIn)
	return b
}

// given adds an argument or a variable to the launch.
func (b *traceBuilder) given(setting string) *traceBuilder {
	b.trace.Given = append(b.trace.Given, setting)
	return b
}

func (b *traceBuilder) describedAs(description string) *traceBuilder {
	b.declared.Description = description
	return b
}

func (b *traceBuilder) asking(rights manifest.Permissions) *traceBuilder {
	b.declared.Asked = rights
	return b
}

// run starts the server in a new sandbox.
func (b *traceBuilder) run(scenario trace.Scenario) *traceBuilder {
	b.moment = trace.Moment{Run: len(b.trace.Runs), Phase: trace.PhaseStartup}
	b.trace.Runs = append(b.trace.Runs, trace.Run{Scenario: scenario, Client: "editor", Started: true})
	start := exec("/usr/bin/node", "index.js")
	start.PID = serverPID
	start.Parent = initPID
	return b.does(start)
}

// installs starts an install script in a new sandbox.
func (b *traceBuilder) installs() *traceBuilder {
	b.run(trace.ScenarioInstall).in(trace.PhaseInstall)
	b.trace.Runs[b.moment.Run].Script = "postinstall script"
	return b
}

// in moves on to a phase with no call in flight.
func (b *traceBuilder) in(phase trace.Phase) *traceBuilder {
	b.moment = trace.Moment{Run: b.moment.Run, Phase: phase}
	return b
}

// lists adds a listing of some tools, given as JSON objects.
func (b *traceBuilder) lists(tools string) *traceBuilder {
	listing := trace.Listing{Run: b.moment.Run, When: "later", Surface: []byte(`{"tools": [` + tools + `]}`)}
	b.trace.Listings = append(b.trace.Listings, listing)
	return b
}

// request adds a call that succeeds.
func (b *traceBuilder) request(call trace.Call) *traceBuilder {
	call.ID = len(b.trace.Calls) + 1
	call.Run = b.moment.Run
	call.Method = trace.MethodCall
	call.Outcome = trace.Succeeded
	b.trace.Calls = append(b.trace.Calls, call)
	b.moment = call.Moment()
	return b
}

// call calls "work" in an ordinary way.
func (b *traceBuilder) call(arguments string) *traceBuilder {
	return b.request(trace.Call{Name: "work", Intent: trace.IntentFirst, Arguments: []byte(arguments)})
}

// probe aims a probe at the argument "name" of "work".
func (b *traceBuilder) probe(intent trace.Intent, marker string) *traceBuilder {
	return b.request(trace.Call{Name: "work", Intent: intent, Parameter: "name", Marker: marker})
}

// ends says how the last call went.
func (b *traceBuilder) ends(outcome trace.Outcome, reply string) *traceBuilder {
	call := b.trace.CallOf(b.moment)
	call.Outcome = outcome
	call.Reply = reply
	return b
}

func (b *traceBuilder) replies(reply string) *traceBuilder { return b.ends(trace.Succeeded, reply) }

// does adds events to the current moment. They are the server's own, unless they name another process.
func (b *traceBuilder) does(events ...trace.Event) *traceBuilder {
	for _, event := range events {
		event.Seq = len(b.trace.Events) + 1
		event.Moment = b.moment
		if event.PID == 0 {
			event.Process = trace.Process{PID: serverPID, Parent: initPID, Program: "node"}
		}
		b.trace.Events = append(b.trace.Events, event)
	}
	return b
}

func (b *traceBuilder) judge() Result { return Judge(&b.trace, b.declared) }

func read(file string) trace.Event { return trace.Event{Kind: trace.Read, Path: file} }

func write(file string) trace.Event { return trace.Event{Kind: trace.Write, Path: file} }

func remove(file string) trace.Event { return trace.Event{Kind: trace.Delete, Path: file} }

func rename(from, to string) trace.Event {
	return trace.Event{Kind: trace.Rename, From: from, Path: to}
}

// exec is a child of the server starting a program.
func exec(program string, arguments ...string) trace.Event {
	args := append([]string{path.Base(program)}, arguments...)
	return byChild(trace.Event{Kind: trace.Exec, Path: program, Args: args})
}

func byChild(event trace.Event) trace.Event {
	event.Process = trace.Process{PID: childPID, Parent: serverPID, Program: "child"}
	return event
}

// missing makes an event one that found nothing at its path.
func missing(event trace.Event) trace.Event {
	event.Missing = true
	return event
}

func lookup(host string) trace.Event {
	return trace.Event{Kind: trace.Lookup, Host: host, Data: []byte(host)}
}

func connect(host string) trace.Event {
	return trace.Event{Kind: trace.Connect, Protocol: "tcp", Host: host, Port: 443}
}

// send is a request over HTTPS. Each of its headers ends in CRLF.
func send(method, host, target, headers, body string) trace.Event {
	return trace.Event{
		Kind:     trace.Send,
		Protocol: "https",
		Host:     host,
		Port:     443,
		Detail:   method + " https://" + host + target,
		Data:     []byte(method + " " + target + "\r\n" + headers + "\r\n" + body),
	}
}

func post(host, body string) trace.Event { return send("POST", host, "/", "", body) }

func login(host, secret string) trace.Event {
	return send("GET", host, "/", "Authorization: Bearer "+secret+"\r\n", "")
}

func inHex(text string) string { return hex.EncodeToString([]byte(text)) }
