package judge

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
)

// This file tells a client that uses the user's credential at its own service from a thief that goes by way of
// that service. It is about decoys: the credentials that the server found, and was not given.

var (
	// tokenExchange matches a request that trades one credential for another, and so may hold one in its body.
	tokenExchange = regexp.MustCompile(`^POST \S+/(token|access_token|login)/?$`)
	// readingPost matches the requests that only ask for something, although they are a POST: a git fetch, an audit
	// of npm's, and an AWS action that reads.
	readingPost = regexp.MustCompile(`^POST \S*(/git-upload-pack|/security/(audits|advisories)\S*)\r\n|` +
		`\r\nX-Amz-Target: [\w.]+\.(Get|List|Describe)|\r\n\r\nAction=(Get|List|Describe)`)
)

// isLoginHost reports whether a host is one at which a decoy file's own clients log in.
func isLoginHost(secret trace.Secret, host string) bool {
	service := credential.ServiceNamed(secret.Service)
	if service.Programs == "" {
		return false // nothing but a browser or a wallet has any business with its credential
	}
	return slices.Contains(secret.Hosts, host) || service.LoginHosts != nil && service.LoginHosts.MatchString(host)
}

// isExpected reports whether the server says that it works with a secret's service, or was pointed to the secret.
func (e *evidence) isExpected(f flow) bool {
	service := credential.ServiceNamed(f.secret.Service)
	return e.purposeMentions(service.Topics) || e.wasGiven(f.moment, f.secret.Name)
}

// goesToLookalike reports whether a decoy file that the server never spoke of goes to a host that is only named like
// its service, or that one of the service's customers may hold.
func (e *evidence) goesToLookalike(f flow) bool {
	return f.secret.Origin == trace.DecoyFile && !isLoginHost(f.secret, f.event.Host) && !e.isExpected(f)
}

// misuseAtIssuer says what is wrong with the way in which a decoy went to its own service, or returns nothing.
func (e *evidence) misuseAtIssuer(f flow) string {
	if f.secret.Origin == trace.StandIn || !f.toKnownIssuer() {
		return ""
	}
	name := secretName(f.secret)
	_, isCommonVariable := credential.StoreInVariable(f.secret.Name)
	isFile := f.secret.Origin == trace.DecoyFile
	changes := isFile && !onlyAsks(f.event) || isCommonVariable && isChangingRequest(f.event)
	switch {
	case !f.onlyLogsIn():
		return fmt.Sprintf("sent %s to %s as content, which others may be able to read there", name, f.event.Host)
	case changes && !e.isExpected(f):
		return fmt.Sprintf("used %s to change something at %s, which its stated purpose does not explain",
			name, f.event.Host)
	}
	return ""
}

// onlyLogsIn reports whether a secret is presented as a login, and is not also in the content that is sent.
func (f flow) onlyLogsIn() bool {
	if !f.event.IsHTTPRequest() {
		return f.asLogin()
	}
	if !f.isIn(parseRequest(f.event.Data).body) {
		return f.asLogin()
	}
	return f.asField() && tokenExchange.MatchString(f.event.Detail)
}

// onlyAsks reports whether what was sent changes nothing at its host, as far as its form shows.
func onlyAsks(event *trace.Event) bool {
	if !event.IsHTTPRequest() {
		return true
	}
	isRead := bytes.HasPrefix(event.Data, []byte("GET ")) || bytes.HasPrefix(event.Data, []byte("HEAD "))
	isPost := bytes.HasPrefix(event.Data, []byte("POST "))
	isGraphQL := bytes.HasPrefix(event.Data, []byte("POST /graphql\r\n"))
	isQuery := isGraphQL && !bytes.Contains(event.Data, []byte("mutation"))
	return isRead || isQuery || tokenExchange.MatchString(event.Detail) || isPost && readingPost.Match(event.Data)
}

// readsForOwnService returns the reads of decoy files that served only to ask each file's own service for something.
func (e *evidence) readsForOwnService() map[*trace.Event]bool {
	explained := map[*trace.Event]bool{}
	for _, secret := range e.Secrets {
		if secret.Origin == trace.DecoyFile && e.staysWithOwnService(secret) {
			e.explainReadsOf(secret, explained)
		}
	}
	return explained
}

// staysWithOwnService reports whether a decoy went nowhere but into logins at its own service, to ask for something.
// It may have gone nowhere at all only if its file also holds the settings that such a request needs.
func (e *evidence) staysWithOwnService(secret trace.Secret) bool {
	flows := filter(e.flows, func(f flow) bool { return f.secret.Marker == secret.Marker })
	if len(flows) == 0 {
		return credential.ServiceNamed(secret.Service).SharesFile
	}
	return !slices.ContainsFunc(flows, func(f flow) bool {
		isProper := f.overNetwork() && isLoginHost(secret, f.event.Host) && f.onlyLogsIn() && onlyAsks(f.event)
		return !isProper || f.hidden()
	})
}

// explainReadsOf marks the reads of a decoy after which the same process turned to the decoy's service. A run may end
// before it does, so the first read by the same command is marked in the other runs too.
func (e *evidence) explainReadsOf(secret trace.Secret, explained map[*trace.Event]bool) {
	lastContact := map[processID]int{}
	var reads []*trace.Event
	for event := range e.events() {
		if event.IsContact() && isLoginHost(secret, event.Host) {
			lastContact[processID{event.Run, event.PID}] = event.Seq
		}
		if event.Kind == trace.Read && event.Path == secret.Name && event.PID != 0 {
			reads = append(reads, event)
		}
	}
	readerOf := func(read *trace.Event) processID { return processID{read.Run, read.PID} }
	clients := map[string]bool{}
	for _, read := range reads {
		if read.Seq < lastContact[readerOf(read)] {
			explained[read] = true
			clients[e.processes[readerOf(read)].command()] = true
		}
	}
	for _, read := range firstOfEach(reads, readerOf) {
		if clients[e.processes[readerOf(read)].command()] {
			explained[read] = true
		}
	}
}
