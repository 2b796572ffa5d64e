// Package wording says in plain words what a right allows, and what an audit record tells.
// Its sentences hold a server's text, and must be escaped when they are shown.
package wording

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// Phrase is a right in words: what the server may do, to what, and what follows from that.
type Phrase struct{ Action, Object, Detail string }

func (p Phrase) String() string {
	if p.Detail == "" {
		return p.Action + " " + p.Object
	}
	return p.Action + " " + p.Object + " (" + p.Detail + ")"
}

// Right words one right, written KIND=VALUE, of a server that has some rights in all.
func Right(right string, all reports.Permissions) Phrase {
	kind, value, _ := strings.Cut(right, "=")
	switch kind {
	case "network":
		return Phrase{"Connect to", value, reachOf(value)}
	case "private":
		return Phrase{"Reach", value, "even at an address inside the company"}
	case "env":
		return credential(value, all)
	case "read":
		return Phrase{"Read", value, "on the user's machine"}
	case "write":
		return writing(value)
	case "exec":
		return running(value)
	case "autorun":
		return Phrase{"Change", value, "which an editor, a shell or git runs unasked, outside the sandbox"}
	case "client":
		return Phrase{"Use the client's", value, clientDetails[value]}
	case "app":
		return Phrase{"Give its page in the client", value, ""}
	}
	return Phrase{kind, value, ""}
}

var clientDetails = map[string]string{
	"sampling":    "it can have the user's model write text for it",
	"elicitation": "it can put questions to the user",
}

func reachOf(destination string) string {
	host, _, _ := net.SplitHostPort(destination)
	switch {
	case host == "*":
		return "any public host, so it can send whatever it is given anywhere"
	case strings.Contains(host, "*"):
		return "any host under that name"
	case host == "localhost" || site.IsLoopback(host):
		return "a program on the user's own machine"
	}
	return ""
}

// credential words NAME, or NAME@HOST as a grant may have it.
func credential(value string, all reports.Permissions) Phrase {
	if name, host, isBinding := strings.Cut(value, "@"); isBinding {
		return Phrase{"Send the credential", name, "to " + host}
	}
	phrase := Phrase{Action: "Use the credential", Object: value}
	hosts := strings.Join(all.Credentials[value], " and ")
	places := strings.Join(all.Places[value], " and ")
	switch {
	case places == "" && hosts == "":
		phrase.Detail = "the server sees it in full"
	case places == "":
		phrase.Detail = "the server sees it in full, and sends it to " + hosts
	case hosts == "":
		phrase.Detail = "it goes to no host, so the server cannot use it"
	default:
		phrase.Detail = "vet puts it into requests to " + hosts + ", as " + places + "; the server never sees it"
	}
	return phrase
}

func writing(path string) Phrase {
	if strings.HasPrefix(path, "~/") {
		return Phrase{"Keep its own data in", path, "a private folder, and not the user's home"}
	}
	return Phrase{"Change", path, "on the user's machine"}
}

func running(program string) Phrase {
	if program == "*" {
		return Phrase{"Run", "any program", "inside its sandbox"}
	}
	return Phrase{"Run the program", program, "inside its sandbox"}
}

// UsedBy says which tools were seen to use a right, or returns "".
func UsedBy(right string, behaviour []reports.Activity) string {
	kind, value, _ := strings.Cut(right, "=")
	host := value
	if kind == "network" {
		host, _, _ = net.SplitHostPort(value)
	}
	isMeant := func(used string) bool { return used == value || used == host }
	var users []string
	for _, activity := range behaviour {
		if !slices.ContainsFunc(slices.Concat(activity.Hosts, activity.Files, activity.Programs), isMeant) {
			continue
		}
		if activity.Tool == "" {
			users = append(users, "the server outside any call")
		} else {
			users = append(users, activity.Tool)
		}
	}
	return safetext.List(users, 5)
}

// Terms returns a line for each thing that an approval with some rights signs.
func Terms(vetted reports.Launch, rights reports.Permissions) []string {
	var lines []string
	for _, right := range policy.FormatRights(rights) {
		line := Right(right, rights).String()
		if end, isLimited := rights.Expires[right]; isLimited {
			line += ", until " + operations.FormatTime(end)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		lines = []string{"No right beyond its own files, scratch space and the folders that a user hands it"}
	}
	for _, name := range slices.Sorted(maps.Keys(rights.Settings)) {
		lines = append(lines, name+" is set to "+rights.Settings[name])
	}
	standIns := policy.HostsOfUsers(vetted, rights)
	for _, name := range slices.Sorted(maps.Keys(rights.UserSettings)) {
		line := "Each user sets " + name + " to " + cmp.Or(rights.UserSettings[name], "any value")
		if host, movesRights := standIns[name]; movesRights {
			line += ", and their host takes the place of " + host + " in these terms, for credentials too"
		}
		lines = append(lines, line)
	}
	for _, tool := range rights.Withheld {
		lines = append(lines, "The tool "+tool+" is withheld")
	}
	for _, tool := range slices.Sorted(maps.Keys(rights.Labels)) {
		lines = append(lines, "The tool "+tool+" is labelled "+labels.Format(rights.Labels[tool]))
	}
	return lines
}
