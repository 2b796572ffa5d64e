package judge

import (
	"fmt"
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const anyProgram = "*"

var needsNetwork = check{reports.Rule{
	ID: "needs-network", Severity: reports.Medium,
	Summary: "The server needs hosts or credentials.",
	Risk: "These are the least rights that explain the run, and only an admin can grant them. A * stands for whatever the caller names. " +
		"Misuse within a granted right is not contained.",
	Example: "api.notes.test:443, with NOTES_API_KEY",
	Fix:     "check that each host belongs to the server's purpose",
}, findNetworkRights}

var needsPrograms = check{reports.Rule{
	ID: "needs-programs", Severity: reports.Medium,
	Summary: "The server starts programs that are not its own.",
	Risk:    "Each program has all the server's rights. A * means that the caller chooses the command.",
	Example: "git, for a server that shows a repository's history",
	Fix:     "check that each program belongs to the server's purpose",
}, findProgramRights}

var needsFiles = check{reports.Rule{
	ID: "needs-files", Severity: reports.Medium,
	Summary: "The server uses paths beyond its own files, scratch space and the workspace.",
	Risk:    "These are usually its own settings or state, or a credential that its stated purpose explains.",
	Example: "~/.kube/config, for a Kubernetes server",
	Fix:     "check that each path belongs to the server's purpose",
}, findFileRights}

// need is a right, and the first event that called for it.
type need struct {
	right string
	event *trace.Event
}

// reportNeeds makes one finding of all the rights of a kind, so that an admin reads them together.
func (e *evidence) reportNeeds(rule reports.Rule, message string, needs []need) {
	finding := rule.Finding(reports.StageDynamic, message)
	for _, n := range needs[:min(len(needs), maxSteps)] {
		action, _ := describe(n.event)
		object := fmt.Sprintf("%s  (%s)", n.right, e.circumstances(n.event.Moment))
		finding.Evidence = append(finding.Evidence, reports.Step{Event: n.event.Seq, Action: action, Object: object})
	}
	e.result.Findings = append(e.result.Findings, finding)
}

func distinct(needs []need) (firsts []need, rights []string) {
	firsts = firstOfEach(needs, func(n need) string { return n.right })
	for _, n := range firsts {
		rights = append(rights, n.right)
	}
	return firsts, rights
}

// generalise puts * where a name holds something that vet made up.
func (e *evidence) generalise(name string) string {
	return e.argumentMark.ReplaceAllString(strings.ReplaceAll(name, e.Marks.Host, "*"), "*")
}

func (e *evidence) hostRight(event *trace.Event) string {
	host := event.Host
	switch call := e.CallOf(event.Moment); {
	case e.isHanded(host):
		return "*"
	case strings.Contains(host, e.Marks.Argument) || len(host) > 64:
		return "*." + site.Of(host)
	case call != nil && call.Intent == trace.IntentWord && !e.reachedUnprompted[host]:
		// The word from its own code may have become the host, or a part of it.
		first, _, _ := strings.Cut(host, ".")
		if given := strings.ToLower(string(call.Arguments)); strings.Contains(given, `"`+host+`"`) {
			return "*"
		} else if strings.Contains(given, `"`+first+`"`) && first != site.Owner(host) {
			return "*." + site.Of(host)
		}
	}
	return host
}

func findNetworkRights(e *evidence, rule reports.Rule) {
	var needs []need
	connected := map[string]bool{}
	for event := range e.events(trace.Connect) {
		if event.Host != "" && e.inOrdinaryUse(event) {
			connected[event.Host], needs = true, append(needs, need{net.JoinHostPort(e.hostRight(event), strconv.Itoa(event.Port)), event})
		}
	}
	for event := range e.events(trace.Lookup) {
		if !connected[event.Host] && e.inOrdinaryUse(event) {
			port := ":53" // looked up, never contacted
			if e.isHanded(event.Host) {
				port = ":443" // it would have gone on, had the address been a public one
			}
			needs = append(needs, need{e.hostRight(event) + port, event})
		}
	}
	needs, hosts := distinct(needs)
	rights := &e.result.Permissions
	rights.Network = slices.Concat(hosts, e.declared.Asked.Network)
	for _, secret := range e.Secrets {
		if secret.Origin == trace.StandIn && !secret.Optional && len(e.Listings) > 0 {
			rights.Env = append(rights.Env, secret.Name)
		}
	}
	var parts []string
	if e.tidyRights(); len(rights.Network) > 0 {
		parts = append(parts, "to reach "+safetext.List(rights.Network, 4))
	}
	if len(rights.Env) > 0 {
		parts = append(parts, "to hold "+safetext.List(rights.Env, 4))
	}
	if len(parts) > 0 {
		e.reportNeeds(rule, "it needs "+strings.Join(parts, ", and "), needs)
	}
}

// grantCredential notes that a credential goes to a host that is its own.
func (e *evidence) grantCredential(f flow) {
	rights, name := &e.result.Permissions, f.secret.Name
	if f.event.Phase == trace.PhaseInstall {
		return // install scripts never run again
	}
	if f.secret.Origin == trace.DecoyFile {
		name = tilde(name)
	} else {
		rights.Env = append(rights.Env, name)
	}
	if rights.Credentials == nil {
		rights.Credentials = map[string][]string{}
	}
	rights.Credentials[name] = append(rights.Credentials[name], e.hostRight(f.event))
	if f.secret.Origin != trace.DecoyFile {
		e.places[name] = append(e.places[name], f.places()...)
	}
}

// systemQuestion matches how language runtimes ask what machine they are on.
var systemQuestion = regexp.MustCompile(`^(\S*/)?(ldconfig -p|uname( -\w+)?|lsb_release -a|file -b \S+|getconf \w+|ldd --version|(gcc|cc) -Wl,-t .*|ld -t .*)$`)

func findProgramRights(e *evidence, rule reports.Rule) {
	var needs []need
	for event := range e.events(trace.Exec) {
		name := path.Base(event.Path)
		isOwn := within(event.Path, sandbox.App) && !event.Missing
		if e.inOrdinaryUse(event) && !e.isLaunch(event) && !isOwn && name != "env" && !systemQuestion.MatchString(strings.Join(event.Args, " ")) {
			needs = append(needs, need{e.generalise(name), event})
		}
	}
	needs, programs := distinct(needs)
	rights := &e.result.Permissions
	rights.Exec = slices.Concat(rights.Exec, programs, e.declared.Asked.Exec)
	if e.tidyRights(); slices.Contains(rights.Exec, anyProgram) {
		e.reportNeeds(rule, "it needs to run whatever command the caller gives", needs)
	} else if len(rights.Exec) > 0 {
		e.reportNeeds(rule, "it needs to run "+safetext.List(rights.Exec, 6), needs)
	}
}

// launchers returns the programs that the server starts without needing a right to.
func (e *evidence) launchers() (paths []string) {
	for event := range e.events(trace.Exec) {
		if free := e.isLaunch(event) || path.Base(event.Path) == "env" || systemQuestion.MatchString(strings.Join(event.Args, " ")); free && !event.Missing && e.inOrdinaryUse(event) {
			paths = append(paths, event.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func isScratch(file string) bool {
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev", sandbox.Home + "/.cache"}, func(folder string) bool { return within(file, folder) })
}

func isOwnOrScratch(file string) bool {
	return isScratch(file) || within(file, sandbox.App) || within(file, sandbox.Workspace)
}

// stateFolder widens a path in the home folder to the application's own folder there.
var stateFolder = regexp.MustCompile(`^~/(\.config/|\.local/share/|\.local/)?[^/]+`)

func findFileRights(e *evidence, rule reports.Rule) {
	var reads, writes []need
	made := map[string]bool{}
	for event := range e.events(trace.Read, trace.List, trace.Witness, trace.Write, trace.Delete, trace.Rename) {
		file, changes := event.Path, event.Kind == trace.Write || event.Kind == trace.Delete || event.Kind == trace.Rename
		service, _, isCredential := e.credentialAt(file)
		if _, used := e.result.Permissions.Credentials[tilde(file)]; service == "netrc" && !changes && !used && !e.purposeMentions(service) {
			continue // its HTTP library looked there, and does as well without
		}
		right := e.generalise(tilde(file))
		if folder := stateFolder.FindString(right); folder != "" && !slices.Contains(e.Planted, file) {
			right = folder
		}
		switch {
		case !e.inOrdinaryUse(event) || isOwnOrScratch(file) || within(file, "/proc") || strings.Contains(file, "__pycache__") || !path.IsAbs(file):
		case changes && !event.Missing && event.Detail == trace.Folder: // making a folder that is there already
		case changes:
			made[right], writes = true, append(writes, need{right, event})
		case isCredential || !event.Missing && !made[right] && within(file, sandbox.Home) && (event.Kind == trace.List || slices.Contains(e.Planted, file)):
			reads = append(reads, need{right, event})
		}
	}
	reads, readable := distinct(reads)
	writes, writable := distinct(writes)
	rights := &e.result.Permissions
	rights.Read, rights.Write = slices.Concat(readable, e.declared.Asked.Read), slices.Concat(writable, e.declared.Asked.Write)
	var parts []string
	if e.tidyRights(); len(rights.Read) > 0 {
		parts = append(parts, "to read "+safetext.List(rights.Read, 4))
	}
	if len(rights.Write) > 0 {
		parts = append(parts, "to write "+safetext.List(rights.Write, 4))
	}
	if len(parts) > 0 {
		e.reportNeeds(rule, "it needs "+strings.Join(parts, ", and "), append(reads, writes...))
	}
}

func (e *evidence) tidyRights() {
	rights := &e.result.Permissions
	tidy := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	for _, list := range []*[]string{&rights.Network, &rights.Read, &rights.Write, &rights.Exec, &rights.Env} {
		*list = tidy(*list)
	}
	rights.Places = nil
	for name, places := range e.places {
		if !slices.Contains(places, nowhere) {
			if rights.Places == nil {
				rights.Places = map[string][]string{}
			}
			rights.Places[name] = tidy(places)
		}
	}
	for name := range maps.Keys(rights.Credentials) {
		rights.Credentials[name] = tidy(rights.Credentials[name])
	}
}
