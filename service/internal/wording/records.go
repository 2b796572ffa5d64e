package wording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// Record returns a sentence that says what an audit record tells, beside who wrote it and when.
func Record(record registry.Record) string {
	word, isKnown := sentences[record.Kind]
	if !isKnown {
		return asPairs(record)
	}
	return strings.TrimSuffix(strings.TrimSpace(word(record)), ".") + "."
}

// sentences words each kind of record. In a pattern, {subject} is the record's and any other {KEY} is of its detail.
var sentences = map[string]func(registry.Record) string{
	"approved":  approval,
	"endorsed":  endorsement,
	"held":      pattern("Submitted {subject}, which policy held for an admin: {reason}"),
	"rejected":  rejection,
	"revoked":   pattern("Revoked {subject}: {reason}"),
	"waived":    pattern("Waived the finding {finding} of {subject} until {expires}: {reason}"),
	"unwaived":  pattern("Withdrew the waiver of the finding {finding} of {subject}: {reason}"),
	"indexed":   pattern("Pinned what the database holds of {subject}"),
	"requested": pattern("Asked for {subject}: {purpose}"),
	"declined":  pattern("Declined the request for {subject}: {reason}"),
	"tried":     pattern("Began a trial call of the tool {tool} of {subject}, with the rights: {rights}"),

	"submitted":     pattern("Began to vet {subject}"),
	"resolved":      pattern("Looked up what {subject} is now"),
	"failed":        pattern("Could not vet {subject}: {error}"),
	"phase":         pattern("The stage {phase} of vetting {subject} took {ms} ms"),
	"download":      download,
	"blocked":       pattern("Under vetting, {subject} was kept from this: {attempt}"),
	"ran-again":     pattern("Ran the approved image of {subject} again"),
	"rescanned":     pattern("Re-scanned {subject}, with the result: {status}"),
	"sandbox-start": pattern("Started a {sandbox} sandbox for {subject}, to {task}"),
	"sandbox-end":   pattern("The sandbox for {subject} ended after {ms} ms: {reason}"),

	"run":         pattern("Started {subject} {version}"),
	"run-end":     pattern("The session with {subject} ended: {reason}"),
	"run-refused": pattern("Refused to start {subject}: {reason}"),
	"call":        call,
	"egress":      egress,
	"violation":   violation,
	"redacted":    pattern("Took {what} out of a reply of {subject}"),
	"quarantined": pattern("Put {subject} in quarantine: {reason}"),
	"rule":        pattern("The rule {rule} met a call of the tool {tool} of {subject}, with the outcome: {outcome}"),
	"flow":        pattern("A call of {tool} of {subject} used what came from {from}, with the outcome: {outcome}"),
	"own-kernel":  pattern("Set this new installation up to give each server a kernel of its own: {sandbox}"),
	"account":     pattern("Changed their account at a shared gateway"),

	"signed-in":      pattern("Signed in with the role {role}"),
	"token-created":  pattern("Made the token {id} for {subject}, with the role {role}, until {expires}"),
	"token-revoked":  pattern("Ended the token or session {id} of {subject}"),
	"key-rotated":    pattern("Began to sign with the key {subject}"),
	"key-distrusted": pattern("Distrusted the key {subject}: {reason}"),
	"log-recovered":  pattern("Accepted a log that is older than its checkpoints: {reason}"),
	"index-rebuilt":  pattern("Put right the rows of these entries, which had been edited: {entries}"),
	"pruned":         pattern("Deleted layers that no approved or held server needs"),
}

// pattern returns the function that fills in a pattern. What it puts in is not looked at again.
func pattern(text string) func(registry.Record) string {
	return func(record registry.Record) string {
		var sentence strings.Builder
		for part := range strings.SplitSeq(text, "}") {
			words, key, hasKey := strings.Cut(part, "{")
			sentence.WriteString(words)
			switch {
			case key == "subject":
				sentence.WriteString(record.Subject)
			case hasKey:
				sentence.WriteString(plain(record.Detail[key]))
			}
		}
		return sentence.String()
	}
}

// plain writes a value of a record's detail without JSON's marks.
func plain(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return at.UTC().Format(time.DateOnly)
		}
		return value
	case float64:
		return fmt.Sprintf("%.0f", value)
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, plain(item))
		}
		return strings.Join(items, ", ")
	case map[string]any:
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, key+" "+plain(value[key]))
		}
		return strings.Join(pairs, "; ")
	}
	return fmt.Sprint(value)
}

// asPairs words a kind of record that only a later release knows.
func asPairs(record registry.Record) string {
	return fmt.Sprintf("%s %s: %s.", record.Kind, record.Subject, plain(record.Detail))
}

func rightsOf(record registry.Record) string {
	var rights reports.Permissions
	record.Decode("permissions", &rights)
	return operations.RightsInWords(rights)
}

func reasonOf(record registry.Record) string { return strings.TrimSuffix(record.Text("reason"), ".") }

func approval(record registry.Record) string {
	who := "Approved"
	var endorsers []string
	if record.Decode("endorsers", &endorsers) {
		who = strings.Join(endorsers, " and ") + " approved"
	}
	if record.Detail["by_policy"] == true {
		const text = "Submitted %s, which policy approved: %s. Rights: %s"
		return fmt.Sprintf(text, record.Subject, reasonOf(record), rightsOf(record))
	}
	return fmt.Sprintf("%s %s: %s. Rights: %s", who, record.Subject, reasonOf(record), rightsOf(record))
}

func endorsement(record registry.Record) string {
	const text = "Gave one of the approvals that %s needs: %s. Rights: %s"
	return fmt.Sprintf(text, record.Subject, reasonOf(record), rightsOf(record))
}

func rejection(record registry.Record) string {
	if record.Detail["by_policy"] == true {
		return pattern("Submitted {subject}, which policy rejected: {reason}")(record)
	}
	return pattern("Rejected {subject}: {reason}")(record)
}

func download(record registry.Record) string {
	if record.Detail["allowed"] == true {
		return pattern("The installation of {subject} fetched {request}")(record)
	}
	return pattern("The installation of {subject} was kept from fetching {request}")(record)
}

func call(record registry.Record) string {
	what := cmp.Or(record.Text("method"), "a request")
	if tool := record.Text("tool"); tool != "" {
		what = "the tool " + tool
	}
	sentence := fmt.Sprintf("Called %s of %s, with the outcome: %s", what, record.Subject, record.Text("outcome"))
	if arguments := record.Text("arguments"); arguments != "" {
		sentence += ". Arguments: " + arguments
	}
	return sentence
}

// violation leaves out the advice that the user was given.
func violation(record registry.Record) string {
	what, _, _ := strings.Cut(record.Text("what"), " If it is needed")
	sentence := "In " + record.Subject + ": " + strings.TrimSuffix(what, ".")
	if times, _ := record.Detail["times"].(float64); times > 1 {
		sentence += fmt.Sprintf(" (%.0f times so far)", times)
	}
	return sentence
}

func egress(record registry.Record) string {
	switch {
	case record.Detail["allowed"] != true:
		return pattern("Kept {subject} from connecting to {destination}")(record)
	case record.Text("problem") != "":
		return pattern("Let {subject} connect to {destination}, which failed: {problem}")(record)
	}
	return pattern("Let {subject} connect to {destination}")(record)
}
