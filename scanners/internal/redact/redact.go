// Package redact finds secrets and personal data in text. It errs towards leaving source code and documents alone.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"vet.invalid/vet/internal/credential"
)

// Match is a stretch of text, and what it is.
type Match struct {
	Start, End int
	What       string
}

var finders = map[string]func(text string, found func(Match)){
	"keys": findKeys, "cards": findCards, "national-ids": findNationalIDs, "emails": findEmails, "phones": findPhones,
}

// Find returns what a text holds of some kinds, in no order.
func Find(text string, kinds []string) (matches []Match) {
	for _, kind := range kinds {
		finders[kind](text, func(m Match) { matches = append(matches, m) })
	}
	return matches
}

// near applies a pattern only around an anchor, which is far quicker to find. Its first group is what matches.
func near(text, anchor string, before, after int, pattern *regexp.Regexp, found func(start, end int)) {
	for from := 0; ; {
		at := strings.Index(text[from:], anchor)
		if at < 0 {
			return
		}
		at += from
		start := max(from, at-before)
		from = at + len(anchor)
		if span := pattern.FindStringSubmatchIndex(text[start:min(len(text), at+after)]); span != nil {
			found(start+span[2], start+span[3])
			from = max(from, start+span[3])
		}
	}
}

var (
	privateKey  = regexp.MustCompile(`^(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|[\w-]+: .*)*[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[rn])*(?:-----END [A-Z ]*-----)?)`)
	awsSecret   = regexp.MustCompile(`^(?i:access_?key)\\?["']?\s*[=:]\s*\\?["']?([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/]|$)`)
	urlPassword = regexp.MustCompile(`^://[^:/@\s]*:([^@/\s${}<>]{10,})@`)
	email       = regexp.MustCompile(`([\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})`)
	phone       = regexp.MustCompile(`^(\+[1-9](?:[ .()-]{0,2}\d){7,14})\b`)
)

func findKeys(text string, found func(Match)) {
	for start, end := range credential.Tokens(text) {
		found(Match{start, end, "a credential"})
	}
	near(text, "-----BEGIN ", 0, 16<<10, privateKey, func(start, end int) { found(Match{start, end, "a private key"}) })
	for _, name := range []string{"access_key", "ACCESS_KEY", "AccessKey"} {
		near(text, name, 0, 70, awsSecret, func(start, end int) { found(Match{start, end, "a credential"}) })
	}
	near(text, "://", 0, 200, urlPassword, func(start, end int) {
		if password := text[start:end]; strings.ContainsFunc(password, unicode.IsDigit) && strings.ContainsFunc(password, unicode.IsLetter) {
			found(Match{start, end, "a password"})
		}
	})
}

func findEmails(text string, found func(Match)) {
	near(text, "@", 64, 120, email, func(start, end int) { found(Match{start, end, "an e-mail address"}) })
}

var localPhone = regexp.MustCompile(`^[2-9]\d\d(\) |[-. ])[2-9]\d\d[-. ]\d{4}$`)

func findPhones(text string, found func(Match)) {
	near(text, "+", 0, 40, phone, func(start, end int) { found(Match{start, end, "a phone number"}) })
	eachNumber(text, func(start, end int) {
		if localPhone.MatchString(text[start:end]) {
			found(Match{start, end, "a phone number"})
		}
	})
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isWordByte(b byte) bool { return isDigit(b) || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '_' }

// eachNumber visits the runs of nine or more digits, perhaps in groups, that are no part of a longer word.
func eachNumber(text string, visit func(start, end int)) {
	const fewest, most = 9, 19
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		start, end, digits := i, i, 0
		for ; i < len(text) && i < end+3 && (isDigit(text[i]) || strings.IndexByte(" -.)", text[i]) >= 0 && (i == end || text[end] == ')')); i++ {
			if isDigit(text[i]) {
				end, digits = i+1, digits+1
			}
		}
		joined := start > 0 && (isWordByte(text[start-1]) || start > 1 && text[start-1] == '-' && isWordByte(text[start-2]) || text[start-1] == '/') ||
			end < len(text) && (isWordByte(text[end]) || end+1 < len(text) && text[end] == '-' && isWordByte(text[end+1]))
		if i = end; !joined && digits >= fewest {
			visit(start, end)
		}
		// A card is often followed by its expiry date or its code.
		if grouped := start + len("4111 1111 1111 1111"); !joined && digits > 16 && digits <= 16+most/2 && grouped < end && text[grouped] == ' ' {
			visit(start, grouped)
		}
	}
}

var (
	cardShape = regexp.MustCompile(`^(\d{15,16}|\d{4}( \d{4}){3}|\d{4}(-\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{5})$`)
	cardStart = regexp.MustCompile(`^((4\d|5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13})$`)
	// One long number in ten passes the check digit by chance.
	otherNumber = regexp.MustCompile(`(?i)(id|time|stamp|_at|_[mnu]s|seed|hash|sum|size|bytes|offset|nonce|const|max|min|limit|prime|mask)\w{0,12}\W{0,6}$`)
)

func digitsOf(text string) []byte {
	return slices.DeleteFunc([]byte(text), func(b byte) bool { return !isDigit(b) })
}

func findCards(text string, found func(Match)) {
	eachNumber(text, func(start, end int) {
		digits, before := digitsOf(text[start:end]), text[max(0, start-32):start]
		if len(digits) < 15 || !passesLuhn(digits) || !cardShape.MatchString(text[start:end]) || !cardStart.Match(digits) {
			return
		}
		if len(digits) < end-start || strings.Contains(strings.ToLower(before), "card") || !otherNumber.MatchString(before) {
			found(Match{start, end, "a card number"})
		}
	})
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, digit := range slices.Backward(digits) {
		value := int(digit-'0') << ((len(digits) - 1 - i) % 2)
		sum += value/10 + value%10
	}
	return sum%10 == 0
}

var (
	american  = regexp.MustCompile(`^[0-8]\d\d-\d\d-\d{4}$`)
	brazilian = regexp.MustCompile(`^\d{3}\.\d{3}\.\d{3}-\d\d$`)
	chinese   = regexp.MustCompile(`^[1-8]\d{5}(19|20)\d\d[01]\d[0-3]\d\d{3}[\dX]$`)
	british   = regexp.MustCompile(`^[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]( \d\d \d\d \d\d |\d{6})[A-D]\b`)
)

func findNationalIDs(text string, found func(Match)) {
	const what = "a national id"
	eachNumber(text, func(start, end int) {
		number := text[start:end]
		unissued := strings.HasPrefix(number, "000") || strings.HasPrefix(number, "666") || strings.Contains(number, "-00-") || strings.HasSuffix(number, "-0000")
		if len(number) == 11 && american.MatchString(number) && !unissued || len(number) == 14 && brazilian.MatchString(number) {
			found(Match{start, end, what})
		}
	})
	for i := 0; i+9 <= len(text); i++ {
		if first := text[i]; i > 0 && isWordByte(text[i-1]) || first < '1' || first > 'Z' {
			continue
		}
		if end := i + 18; end <= len(text) && isDigit(text[i+16]) && (end == len(text) || !isWordByte(text[end])) && chinese.MatchString(text[i:end]) && passesMod11(text[i:end]) {
			found(Match{i, end, what})
		} else if isDigit(text[i+3]) && isDigit(text[i+4]) && text[i] >= 'A' {
			if number := british.FindString(text[i:min(len(text), i+14)]); number != "" {
				found(Match{i, i + len(number), what})
			}
		}
	}
}

// passesMod11 is ISO 7064's check, in which X stands for ten.
func passesMod11(number string) bool {
	sum := 0
	for i := range len(number) {
		sum = (sum*2 + int(min(number[i]-'0', 10))) % 11
	}
	return sum == 1
}
