// Package redact finds secrets and personal data in text. It errs towards leaving source code and documents alone.
package redact

import (
	"regexp"
	"strings"
	"unicode"

	"vet.invalid/vet/internal/credential"
)

// Match is a stretch of text, and what it is.
type Match struct {
	Start, End int
	What       string
}

func (m Match) in(text string) string { return text[m.Start:m.End] }

// finders is keyed by the kinds that a policy can name.
var finders = map[string]func(text string) []Match{
	"keys":         findKeys,
	"cards":        findCards,
	"national-ids": findNationalIDs,
	"emails":       emails.find,
	"phones":       findPhones,
}

// Find returns what a text holds of some kinds, in no order.
func Find(text string, kinds []string) []Match {
	var matches []Match
	for _, kind := range kinds {
		matches = append(matches, finders[kind](text)...)
	}
	return matches
}

const (
	aCredential  = "a credential"
	aPhoneNumber = "a phone number"
)

// anchoredPattern is a pattern that is tried only around an anchor, which is far quicker to find.
type anchoredPattern struct {
	what          string
	anchor        string
	before, after int            // how many bytes it may see on either side of the anchor's start
	pattern       *regexp.Regexp // its first group is the match
}

func (p anchoredPattern) find(text string) []Match {
	var matches []Match
	from := 0
	for {
		offset := strings.Index(text[from:], p.anchor)
		if offset < 0 {
			return matches
		}
		anchor := from + offset
		start := max(from, anchor-p.before)
		end := min(len(text), anchor+p.after)
		from = anchor + len(p.anchor)
		if groups := p.pattern.FindStringSubmatchIndex(text[start:end]); groups != nil {
			match := Match{Start: start + groups[2], End: start + groups[3], What: p.what}
			matches = append(matches, match)
			from = max(from, match.End)
		}
	}
}

// privateKeys finds a PEM block that has a body, even with its line ends escaped or its end cut off.
var privateKeys = anchoredPattern{
	what:   "a private key",
	anchor: "-----BEGIN ",
	after:  16 << 10,
	pattern: regexp.MustCompile(`^(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` +
		`(?:\s|\\[rn]|[\w-]+: .*)*` + // headers
		`[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[rn])*` + // body
		`(?:-----END [A-Z ]*-----)?)`),
}

// awsSecret matches the end of `aws_secret_access_key = …` and of `"SecretAccessKey": "…"`.
var awsSecret = regexp.MustCompile(`^(?i:access_?key)\\?["']?\s*[=:]\s*\\?["']?` +
	`([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/]|$)`)

// urlPasswords finds the password of "postgres://app:s3cretvalue@db", but not a variable in its place.
var urlPasswords = anchoredPattern{
	what:    "a password",
	anchor:  "://",
	after:   200,
	pattern: regexp.MustCompile(`^://[^:/@\s]*:([^@/\s${}<>]{10,})@`),
}

var emails = anchoredPattern{
	what:    "an e-mail address",
	anchor:  "@",
	before:  64,
	after:   120,
	pattern: regexp.MustCompile(`([\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})`),
}

// internationalPhones finds "+44 20 7946 0958".
var internationalPhones = anchoredPattern{
	what:    aPhoneNumber,
	anchor:  "+",
	after:   40,
	pattern: regexp.MustCompile(`^(\+[1-9](?:[ .()-]{0,2}\d){7,14})\b`),
}

// americanPhone matches "202-555-0142" and the end of "(202) 555-0142".
var americanPhone = regexp.MustCompile(`^[2-9]\d\d(\) |[-. ])[2-9]\d\d[-. ]\d{4}$`)

func findKeys(text string) []Match {
	var matches []Match
	for start, end := range credential.Tokens(text) {
		matches = append(matches, Match{Start: start, End: end, What: aCredential})
	}
	matches = append(matches, privateKeys.find(text)...)
	for _, name := range []string{"access_key", "ACCESS_KEY", "AccessKey"} {
		awsSecrets := anchoredPattern{what: aCredential, anchor: name, after: 70, pattern: awsSecret}
		matches = append(matches, awsSecrets.find(text)...)
	}
	for _, match := range urlPasswords.find(text) {
		// The passwords in documentation are mostly plain words.
		password := match.in(text)
		if strings.ContainsFunc(password, unicode.IsDigit) && strings.ContainsFunc(password, unicode.IsLetter) {
			matches = append(matches, match)
		}
	}
	return matches
}

func findPhones(text string) []Match {
	isPhone := func(number Match) bool { return americanPhone.MatchString(number.in(text)) }
	return append(internationalPhones.find(text), findNumbers(text, aPhoneNumber, isPhone)...)
}
