package trace

import "strings"

// Phase is the part of a server's life in which something happened.
type Phase string

// The phases.
const (
	PhaseInstall  Phase = "install"
	PhaseStartup  Phase = "startup"
	PhaseList     Phase = "list"
	PhaseCall     Phase = "call"
	PhaseIdle     Phase = "idle"
	PhaseShutdown Phase = "shutdown"
)

// Kind is what an event records.
type Kind string

// The kinds of event.
const (
	Read    Kind = "read"
	List    Kind = "list" // a folder opened
	Write   Kind = "write"
	Delete  Kind = "delete"
	Rename  Kind = "rename"
	Exec    Kind = "exec"
	Witness Kind = "witness" // the file system's own word that a decoy was opened
	Content Kind = "content" // what a written file holds
	Linger  Kind = "linger"  // a process that outlived the server
	Refused Kind = "refused" // a call that the sandbox forbids
	Lookup  Kind = "dns"
	Connect Kind = "connect"
	Bind    Kind = "bind"
	Send    Kind = "send"    // bytes given to the network
	Unread  Kind = "unread"  // a connection whose TLS could not be opened
	Message Kind = "message" // a request or notification from the server
)

// The Detail of a Write that makes something other than a file.
const (
	Folder  = "folder"
	Symlink = "link"
)

// Login is the Detail of a Send that presents a password.
const Login = "login"

// Moment places an event in the run.
type Moment struct {
	Run   int   `json:"run"`
	Phase Phase `json:"phase"`
	Call  int   `json:"call,omitempty"` // the call in flight, or the one that just returned
}

// Process is who did something, as numbered inside the sandbox.
type Process struct {
	PID     int    `json:"pid,omitempty"`
	Parent  int    `json:"parent,omitempty"`
	Program string `json:"program,omitempty"`
}

// Event is one thing that the server did or tried.
type Event struct {
	Seq  int  `json:"seq"`
	Kind Kind `json:"kind"`
	Moment
	Process
	Millis int64 `json:"ms"`

	Path    string   `json:"path,omitempty"`    // with links resolved
	Named   string   `json:"named,omitempty"`   // the path as the process gave it, where that differs
	From    string   `json:"from,omitempty"`    // a rename's old path
	Missing bool     `json:"missing,omitempty"` // nothing was at Path
	Args    []string `json:"args,omitempty"`

	Protocol string `json:"protocol,omitempty"`
	Host     string `json:"host,omitempty"` // the name behind the address, else the address
	Port     int    `json:"port,omitempty"`
	Detail   string `json:"detail,omitempty"` // a request line, record type, method or system call
	Data     []byte `json:"data,omitempty"`
}

// IsContact reports whether the event is a lookup of a host, or an attempt to reach one.
func (e *Event) IsContact() bool { return e.Host != "" && e.Kind != Bind }

// IsRouteProbe reports whether the event only asks the kernel for its route to the internet. Programs do that by
// connecting a UDP socket, which sends nothing, to Google's resolver at a port that is not that of DNS.
func (e *Event) IsRouteProbe() bool {
	isResolver := e.Host == "8.8.8.8" || e.Host == "2001:4860:4860::8888"
	return e.Kind == Connect && e.Protocol == "udp" && isResolver && e.Port != 53
}

// IsHTTPRequest reports whether the event's Data is a request in the form of HTTP/1.1.
func (e *Event) IsHTTPRequest() bool { return e.Kind == Send && strings.HasPrefix(e.Protocol, "http") }

// size returns how much of a log's room the event takes.
func (e *Event) size() int {
	size := len(e.Data) + len(e.Path) + len(e.Named)
	for _, argument := range e.Args {
		size += len(argument)
	}
	return size
}
