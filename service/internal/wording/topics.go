package wording

import (
	"slices"
	"strings"
)

// Topic is a group of audit records that someone may look for.
type Topic struct {
	Key, Title string

	kinds    string // of record, with spaces between
	outcomes string // of a call, a rule or a flow, with commas between
}

const stoppedOutcomes = "refused,blocked,denied,limited,declined,could not ask"

// Topics returns all the topics.
func Topics() []Topic {
	return []Topic{
		{"blocked", "Blocked calls", "violation run-refused quarantined", stoppedOutcomes},
		{"calls", "Sessions and calls", "run run-end call egress redacted rule flow", ""},
		{"decisions", "Decisions", "held approved endorsed rejected revoked waived unwaived tried", ""},
		{"requests", "Requests", "requested declined", ""},
		{"vetting", "Vetting and re-scans", "submitted failed blocked resolved ran-again rescanned", ""},
		{"access", "Sign-ins and tokens", "signed-in token-created token-revoked account", ""},
		{"upkeep", "Keys and upkeep", "key-rotated key-distrusted log-recovered index-rebuilt pruned", ""},
	}
}

// TopicNamed returns the topic with a key.
func TopicNamed(key string) (topic Topic, isKnown bool) {
	topics := Topics()
	at := slices.IndexFunc(topics, func(t Topic) bool { return t.Key == key })
	if at < 0 {
		return Topic{}, false
	}
	return topics[at], true
}

// Mentions returns texts, one on each line, of which the JSON of each record on the topic has one.
// No server's text can pass for one, since a quotation mark in that is escaped.
func (t Topic) Mentions() string {
	var texts []string
	for kind := range strings.FieldsSeq(t.kinds) {
		texts = append(texts, `"kind":"`+kind+`","subject":`)
	}
	for outcome := range strings.FieldsFuncSeq(t.outcomes, func(r rune) bool { return r == ',' }) {
		texts = append(texts, `"outcome":"`+outcome+`"`)
	}
	return strings.Join(texts, "\n")
}
