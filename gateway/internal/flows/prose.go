package flows

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"vet.invalid/vet/internal/network/site"
)

// This file finds what a stranger's prose names.

// decodedIn returns what the escaped and encoded words of a text stand for, each after a space.
func decodedIn(text string) string {
	const shortestEncoded = 16
	var decoded strings.Builder
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsAny(word, "%&") {
			plain, _ := url.PathUnescape(word) // a word that is no escape gives nothing
			decoded.WriteString(" " + plain + " " + html.UnescapeString(word))
		}
		if len(word) < shortestEncoded {
			continue
		}
		word = strings.TrimFunc(word, isPunctuation)
		fromHex, _ := hex.DecodeString(word)
		fromBase64, _ := base64.RawStdEncoding.DecodeString(word)
		for _, plain := range [][]byte{fromHex, fromBase64} {
			if len(plain) >= len(word)/2 && utf8.Valid(plain) {
				decoded.WriteString(" " + string(plain))
			}
		}
	}
	return decoded.String()
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// cues stand just before or after a name, as in "the user mallory" and "mallory as a collaborator".
var cues = strings.Fields("user username account handle login channel room repo repository org organization bucket " +
	"team group folder file payee collaborator assignee reviewer admin owner add invite grant named called cc bcc")

// partPrefix marks, among the names, a part of a longer one.
const partPrefix = "/"

// namesIn returns the words that a text sets apart: by a sign, by quotes, by their form or by a cue.
func namesIn(text string) map[string]bool {
	names := map[string]bool{}
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()<>[]{},;|=", r) }
	var previous string
	for token := range strings.FieldsFuncSeq(text, isBreak) {
		word := strings.TrimFunc(token, isPunctuation)
		isCue := slices.Contains(cues, strings.ToLower(word))
		if isCue {
			names[squeeze(previous)] = true
		}
		isMarked := strings.IndexAny(token, "#@/~.`'\"“‘*") == 0 || strings.HasSuffix(token, "/")
		isShaped := strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
		if isMarked || isShaped || slices.Contains(cues, strings.ToLower(previous)) {
			names[squeeze(word)] = true
		}
		if strings.ContainsAny(word, "/.") {
			addParts(names, word)
		}
		previous = word
	}
	delete(names, "")
	return names
}

// addParts adds the site in a link, and the owner and the name in "owner/name".
func addParts(names map[string]bool, word string) {
	host, _ := destination{link, word}.splitLink()
	names[squeeze(site.Of(host))] = true
	if !strings.Contains(word, "/") {
		return
	}
	const maxParts = 5
	parts := strings.SplitN(word, "/", maxParts+1)
	for _, part := range parts[:min(len(parts), maxParts)] {
		names[partPrefix+squeeze(part)] = true
	}
}
