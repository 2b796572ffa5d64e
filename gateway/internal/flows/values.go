package flows

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

// This file tells what a server says of a record from what a stranger wrote in it.

// isRowOfAccounts reports whether a line is a bank account and its holder, and too short to be more.
func isRowOfAccounts(line string) bool {
	const mostWords = 5
	return !hasWords(line, mostWords+1) && slices.ContainsFunc(strings.Fields(line), bankAccount.MatchString)
}

// partyKeys name the fields whose addresses are of those who wrote a record, or can see it.
const partyKeys = "from sender to cc recipient recipients author user " +
	"requester organizer attendee attendees email address"

// personalKeys name the fields that are private however short they are.
const personalKeys = "address street phone mobile birth birthday dob salary ssn tax passport diagnosis"

// addValue adds a field, or prose. A link is always prose, since anyone can have theirs listed.
func (r *reading) addValue(record *draft, key, value string) {
	rest := value
	var addresses []string
	if strings.Contains(value, "@") {
		addresses = mailAddress.FindAllString(value, -1)
		rest = mailAddress.ReplaceAllString(value, "")
	}
	keyWords := words.Split(key)
	if words.Any(keyWords, personalKeys) && len(addresses) == 0 && len(squeeze(value)) >= minSecret {
		record.personal = append(record.personal, squeeze(value))
	}
	isFit := !hasWords(rest, fieldWords+1) || bankAccount.MatchString(value)
	if len(addresses) > 0 {
		isFit = key == "" && isFit || words.Any(keyWords, partyKeys)
	}
	if r.isPage || !isFit || words.Last(keyWords, textKeys) || strings.Contains(value, "://") {
		r.addProse(record, value)
		return
	}
	record.text = append(record.text, r.withoutEchoes(value))
	for _, field := range slices.Concat(addresses, strings.Fields(rest), []string{value}) {
		if !slices.Contains(r.echoes, field) {
			record.fields[keyOf(field)] = true
		}
	}
}

func (r *reading) addProse(record *draft, text string) {
	text = r.withoutEchoes(text)
	record.text = append(record.text, text)
	record.prose = append(record.prose, text)
}

// withoutEchoes takes out each argument that a text repeats. One that goes on, as a link can, is another value.
func (r *reading) withoutEchoes(text string) string {
	for _, echo := range r.echoes {
		pieces := strings.Split(text, echo)
		for i := 1; i < len(pieces); i++ {
			if goesOn.MatchString(pieces[i]) || wentBefore.MatchString(pieces[i-1][max(0, len(pieces[i-1])-2):]) {
				pieces[i] = echo + pieces[i]
			}
		}
		text = strings.Join(pieces, "")
	}
	return text
}

var (
	goesOn     = regexp.MustCompile(`^[./?&@_-]?\w`)
	wentBefore = regexp.MustCompile(`\w[./@_-]?$`)
)
