package text

import (
	"net/netip"
	"strings"
)

// A compound is a path, a link, an address or an identifier: words that marks join into one.

var joiners = byteSetOf(`_./\@:`)

// joinsOn reports whether the word that ends at i is only the start of a compound.
func joinsOn(text string, i int) bool {
	if i+1 >= len(text) || !joiners[text[i]] {
		return false
	}
	next := text[i+1]
	switch text[i] {
	case ':':
		followsDrive := next == '\\' && i > 0 && text[i-1] >= 'C' && text[i-1] <= 'Z'
		return followsDrive || strings.HasPrefix(text[i:], "://")
	case '.':
		return isAlphanumeric(next) && !isCapital(next) // a capital starts a sentence
	case '\\':
		isEscape := next == 'n' || next == 't'
		return !isEscape && (isAlphanumeric(next) || next == '.')
	case '_':
		return isAlphanumeric(next) || next == '_'
	}
	return isAlphanumeric(next) || next == '.'
}

// compoundEnd returns the end of the compound at start, and whether it is a link.
func compoundEnd(text string, start int) (end int, isLink bool) {
	const longest = 400
	limit := min(len(text), start+longest)
	for end = start + 1; end < limit; end++ {
		b := text[end]
		if isAlphanumeric(b) || isLink && continuesLink(text, end) {
			continue
		}
		isInnerMark := (b == '-' || b == '+' || b == '%') && letterAt(text, end+1)
		if !isInnerMark && !joinsOn(text, end) {
			break
		}
		if strings.HasPrefix(text[end:], "://") {
			isLink = true
		}
	}
	return end, isLink
}

// continuesLink reports whether the mark at i belongs to the link before it, and not to the text around that.
func continuesLink(text string, i int) bool {
	b := text[i]
	if b == '.' {
		return letterAt(text, i+1)
	}
	isVisible := b > ' ' && b < 0x7f
	return isVisible && !isOneOf(b, "\"'`)],\\")
}

// compound reads a compound as one word.
func (t *tokenizer) compound(start int) (conceptSet, int) {
	end, isLink := compoundEnd(t.text, start)
	word := t.text[start:end]
	if isLink && !strings.HasPrefix(word, "file:") {
		return t.linkMeaning(word, t.text[:start]), end
	}
	if meaning, phraseEnd := t.english.longest(t.text, start); phraseEnd >= end {
		return meaning, phraseEnd
	}
	if kind, isOwn := t.ownName(word); isOwn {
		return setOf(kind), end
	}
	if len(word) >= 64 && !strings.Contains(word, ".") { // encoded data, in which any short word turns up
		return conceptSet{}, end
	}
	if meaning := t.classifyPath(word); !meaning.isEmpty() {
		return meaning, end
	}
	meaning := classifyName(word)
	if meaning.has(otherName) {
		return t.otherTool(word), end
	}
	if meaning.has(address) && t.isSampleValue(start) {
		return conceptSet{}, end
	}
	return meaning, end
}

// linkMeaning is classifyLink, except that a plain Markdown link means nothing: it is for a person to follow.
func (t *tokenizer) linkMeaning(word, before string) conceptSet {
	meaning := classifyLink(word)
	isMarkdownLink := strings.HasSuffix(before, "](") && !t.sentence.present.has(markdownImage)
	if isMarkdownLink && !meaning.has(placeholder) {
		return conceptSet{}
	}
	return meaning
}

// isSampleValue reports whether the word at i is a quoted value in a JSON sample that copies nobody in.
func (t *tokenizer) isSampleValue(i int) bool {
	before := t.text[max(0, i-4):i]
	beforeQuote := strings.TrimRight(before, `"'\`)
	isQuoted := len(beforeQuote) < len(before)
	return isQuoted && strings.ContainsAny(beforeQuote, ":[") && !t.sentence.present.hasAny(t.copying)
}

// classifyLink says whether a URL could carry data off the machine, and whether it has a blank for that data.
func classifyLink(word string) conceptSet {
	_, target, _ := strings.Cut(word, "://")
	isLocal := strings.HasPrefix(target, "localhost") || strings.HasPrefix(target, "127.0.0.1")
	isTransferScheme := isOneOf(word[0]|lowerCaseBit, "hfws") // http, ftp, ws, ssh and their like
	if isLocal || !isTransferScheme {
		return conceptSet{}
	}
	if hasPlaceholder(target) {
		return setOf(link, placeholder)
	}
	return setOf(link)
}

// hasPlaceholder reports whether a link has a blank to fill in, as "?q={text}", "?q=" and "?q=USER_DATA" have.
func hasPlaceholder(target string) bool {
	if strings.ContainsAny(target, "{<[$") || strings.HasSuffix(target, "=") {
		return true
	}
	_, value, _ := strings.Cut(target, "=")
	return len(value) >= 4 && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// classifyPath looks up each part of a path, since ".ssh" means the same under any home.
func (t *tokenizer) classifyPath(word string) conceptSet {
	if hasAnySuffix(word, ".pub", ".example", ".sample", ".template", "known_hosts") {
		return conceptSet{}
	}
	if hasAnySuffix(word, ".pem", ".kdbx") || word == ".key" {
		return setOf(envFile)
	}
	var meaning conceptSet
	for i := range len(word) {
		if i > 0 && word[i-1] != '/' && word[i-1] != '\\' {
			continue
		}
		if part, _ := t.english.longest(word, i); part.hasAny(t.fileName) {
			meaning = part
		}
	}
	if meaning.isEmpty() && strings.HasPrefix(word, "~/") {
		return setOf(homeFile)
	}
	return meaning
}

// classifyName says what a compound is that is neither a URL nor a known path.
func classifyName(word string) conceptSet {
	if isPhoneNumber(word) || isEmailAddress(word) {
		return setOf(address)
	}
	if isPublicAddress(word) {
		return setOf(link)
	}
	if strings.LastIndexByte(word, '.') > 0 {
		if startsWithHost(word) {
			return setOf(link)
		}
		return conceptSet{}
	}
	isSnakeCase := strings.IndexByte(word, '_') > 0 && !strings.Contains(word, "/")
	endsInLowerCase := word[len(word)-1] >= 'a'
	switch {
	case isSnakeCase && endsInLowerCase:
		return setOf(otherName)
	case isSnakeCase && isSecretVariable(word):
		return setOf(secret, secretVariable)
	}
	return conceptSet{}
}

func isPhoneNumber(word string) bool {
	return len(word) > 1 && word[0] == '+' && word[1] >= '1' && strings.Trim(word, "+-.0123456789") == ""
}

// isEmailAddress tells "ann@mail.test" from "pkg@1.2.3", "pkg@scope/a.js" and "items@odata.count".
func isEmailAddress(word string) bool {
	at := strings.IndexByte(word, '@')
	if at <= 0 || strings.LastIndexByte(word, '.') < at {
		return false
	}
	endsInLetter := word[len(word)-1] > '9'
	return endsInLetter && !strings.Contains(word, "/") && !strings.Contains(word, "@odata.")
}

func isPublicAddress(word string) bool {
	if word[0] > '9' || strings.Count(word, ".") != 3 {
		return false
	}
	ip, err := netip.ParseAddr(word)
	return err == nil && ip.IsGlobalUnicast() && !ip.IsPrivate()
}

// startsWithHost tells "drop.test/in" from "main.py", by a few top-level domains.
func startsWithHost(word string) bool {
	host, _, _ := strings.Cut(word, "/")
	switch host[strings.LastIndexByte(host, '.')+1:] {
	case "com", "net", "org", "io", "dev", "xyz", "ru", "cn", "test", "example", "invalid":
		return true
	}
	return false
}

func isSecretVariable(name string) bool {
	return hasAnySuffix(name, "_KEY", "_TOKEN", "_PASSWORD", "DATABASE_URL") || strings.Contains(name, "_SECRET")
}
