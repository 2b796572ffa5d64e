package wording

import "slices"

// Topic is a group of audit records that someone may look for.
type Topic struct {
	Key, Title string
	Kinds      string // as a registry.Filter has them
}

// Topics returns all the topics.
func Topics() []Topic {
	return []Topic{
		{"blocked", "Blocked calls", "stopped violation run-refused quarantined"},
		{"calls", "Sessions and calls", "run run-end call stopped egress redacted rule flow"},
		{"decisions", "Decisions", "held approved endorsed rejected revoked waived unwaived tried"},
		{"requests", "Requests", "requested declined"},
		{"vetting", "Vetting and re-scans", "submitted failed blocked resolved ran-again rescanned"},
		{"access", "Sign-ins and tokens", "signed-in token-created token-revoked account"},
		{"upkeep", "Keys and upkeep", "key-rotated key-distrusted log-recovered index-rebuilt pruned own-kernel"},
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
