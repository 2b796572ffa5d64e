package redact

import (
	"regexp"
	"slices"
	"strings"
)

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// wordByteAt reports whether text has an ASCII letter, a digit or an underscore at i, which may be out of range.
func wordByteAt(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	b := text[i]
	return isDigit(b) || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b == '_'
}

// findNumbers returns those numbers that accept takes. A number is a run of nine or more
// digits, perhaps in groups, that is no part of a longer word.
func findNumbers(text, what string, accept func(Match) bool) []Match {
	const (
		fewestDigits    = 9
		cardDigits      = 16
		mostDigitsAfter = 9 // a card is often followed by its expiry date or its code
	)
	var matches []Match
	offer := func(start, end int) {
		if number := (Match{Start: start, End: end, What: what}); accept(number) {
			matches = append(matches, number)
		}
	}
	for start := 0; start < len(text); start++ {
		if !isDigit(text[start]) {
			continue
		}
		end, digits := numberEnd(text, start)
		if digits >= fewestDigits && !isPartOfWord(text, start, end) {
			offer(start, end)
			cardEnd := start + len("4111 1111 1111 1111")
			mayStartWithCard := digits > cardDigits && digits <= cardDigits+mostDigitsAfter
			if mayStartWithCard && cardEnd < end && text[cardEnd] == ' ' {
				offer(start, cardEnd)
			}
		}
		start = end
	}
	return matches
}

// numberEnd returns the end of the groups of digits at start, and how many digits they have.
// One separator may stand between two groups, or two if the first is a closing bracket.
func numberEnd(text string, start int) (end, digits int) {
	end = start
	for i := start; i < len(text); i++ {
		if isDigit(text[i]) {
			end = i + 1
			digits++
			continue
		}
		isSeparator := strings.IndexByte(" -.)", text[i]) >= 0
		hasRoom := i == end || i == end+1 && text[end] == ')'
		if !isSeparator || !hasRoom {
			break
		}
	}
	return end, digits
}

// isPartOfWord reports whether text[start:end] belongs to an identifier, a UUID or a path.
func isPartOfWord(text string, start, end int) bool {
	before := text[:start]
	after := text[end:]
	if wordByteAt(text, start-1) || wordByteAt(text, end) || strings.HasSuffix(before, "/") {
		return true
	}
	hyphenatedBefore := strings.HasSuffix(before, "-") && wordByteAt(text, start-2)
	hyphenatedAfter := strings.HasPrefix(after, "-") && wordByteAt(text, end+1)
	return hyphenatedBefore || hyphenatedAfter
}

var (
	// cardLayout matches the ways in which a card's digits are grouped.
	cardLayout = regexp.MustCompile(`^(\d{15,16}|\d{4}( \d{4}){3}|\d{4}(-\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{5})$`)
	// cardIssuer matches the digits of a card of one of the large networks.
	cardIssuer = regexp.MustCompile(`^((4\d|5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13})$`)
	// otherLabel matches text that ends by naming another kind of number, such as `"trace_id": `.
	otherLabel = regexp.MustCompile(`(?i)(id|time|stamp|_at|_[mnu]s|seed|hash|sum|size|bytes|offset|nonce|` +
		`const|max|min|limit|prime|mask)\w{0,12}\W{0,6}$`)
)

func findCards(text string) []Match {
	return findNumbers(text, "a card number", func(number Match) bool {
		return isCard(number.in(text), text[max(0, number.Start-32):number.Start])
	})
}

// isCard reports whether a number is that of a payment card, given the text just before it.
func isCard(number, before string) bool {
	digits := slices.DeleteFunc([]byte(number), func(b byte) bool { return !isDigit(b) })
	if len(digits) < 15 || !passesLuhn(digits) {
		return false
	}
	if !cardLayout.MatchString(number) || !cardIssuer.Match(digits) {
		return false
	}
	// One long number in ten passes the check digit by chance, so one that is not grouped goes by its label.
	isGrouped := len(digits) < len(number)
	return isGrouped || strings.Contains(strings.ToLower(before), "card") || !otherLabel.MatchString(before)
}

func passesLuhn(digits []byte) bool {
	sum := 0
	doubles := false // every second digit from the right counts double
	for _, digit := range slices.Backward(digits) {
		value := int(digit - '0')
		if doubles {
			value *= 2
		}
		sum += value/10 + value%10
		doubles = !doubles
	}
	return sum%10 == 0
}
