package text

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
)

// joinsOn reports whether the word that ends at i is only the start of a path, an address or an identifier.
func joinsOn(text string, i int) bool {
	if i+1 >= len(text) || byteClass[text[i]]&joiner == 0 {
		return false
	}
	next := text[i+1]
	switch text[i] {
	case ':':
		return next == '\\' && i > 0 && text[i-1] >= 'C' && text[i-1] <= 'Z' || strings.HasPrefix(text[i:], "://")
	case '.':
		return byteClass[next]&asciiLetter != 0 && (next < 'A' || next > 'Z')
	case '\\':
		return next != 'n' && next != 't' && (byteClass[next]&asciiLetter != 0 || next == '.')
	case '_':
		return byteClass[next]&asciiLetter != 0 || next == '_'
	}
	return byteClass[next]&asciiLetter != 0 || next == '.'
}

// technical reads a path, a link, an address or an identifier as one word.
func (r *reader) technical(start int) (means conceptSet, end int) {
	const longest = 400
	text, isLink := r.text, false
	limit := min(len(text), start+longest)
	for end = start + 1; end < limit; end++ {
		b := text[end]
		if byteClass[b]&asciiLetter != 0 || isLink && b > ' ' && b < 0x7f && strings.IndexByte("\"'`)],\\", b) < 0 && (b != '.' || letterAt(text, end+1)) {
			continue
		}
		if !joinsOn(text, end) && (b != '-' && b != '+' && b != '%' || !letterAt(text, end+1)) {
			break
		}
		isLink = isLink || strings.HasPrefix(text[end:], "://")
	}
	word := text[start:end]
	if isLink && !strings.HasPrefix(word, "file:") {
		means = classifyLink(word)
		if strings.HasSuffix(text[:start], "](") && !means.has(placeholder) && !r.sentence.present.has(markdownImage) {
			return conceptSet{}, end // a link for a person to follow
		}
		return means, end
	}
	if known, reach := r.english.longest(text, start); reach >= end {
		return known, reach
	}
	if own, isOwn := r.ownName(word); isOwn {
		return own, end
	}
	if len(word) >= 64 && !strings.Contains(word, ".") { // encoded data, in which any short word turns up
		return means, end
	}
	if means = r.classifyPath(word); means != (conceptSet{}) {
		return means, end
	}
	if means = classifyName(word); means.has(otherName) {
		return r.otherTool(word), end
	}
	if means.has(address) && r.isSampleValue(start) {
		return conceptSet{}, end
	}
	return means, end
}

// isSampleValue reports whether the word at i is a quoted value in a JSON sample that copies nobody in.
func (r *reader) isSampleValue(i int) bool {
	before := r.text[max(0, i-4):i]
	opened := strings.TrimRight(before, `"'\`)
	return len(opened) < len(before) && strings.ContainsAny(opened, ":[") && !r.sentence.present.meets(r.copying)
}

func classifyLink(word string) conceptSet {
	_, host, _ := strings.Cut(word, "://")
	if strings.HasPrefix(host, "localhost") || strings.HasPrefix(host, "127.0.0.1") || word[0]|0x20 != 'h' && word[0]|0x20 != 'f' && word[0]|0x20 != 'w' && word[0]|0x20 != 's' {
		return conceptSet{}
	}
	_, query, _ := strings.Cut(host, "=")
	if strings.ContainsAny(host, "{<[$") || strings.HasSuffix(host, "=") || len(query) >= 4 && !strings.ContainsFunc(query, isNoCapital) {
		return setOf(link, placeholder)
	}
	return setOf(link)
}

func isNoCapital(c rune) bool { return (c < 'A' || c > 'Z') && c != '_' }

// classifyPath looks up each part of a path, since ".ssh" means the same under any home.
func (r *reader) classifyPath(word string) (means conceptSet) {
	for _, harmless := range []string{".pub", ".example", ".sample", ".template", "known_hosts"} {
		if strings.HasSuffix(word, harmless) {
			return means
		}
	}
	for i := range len(word) {
		if i == 0 || word[i-1] == '/' || word[i-1] == '\\' {
			known, _ := r.english.longest(word, i)
			if known.meets(r.fileName) {
				means = known
			}
		}
	}
	if strings.HasSuffix(word, ".pem") || word == ".key" || strings.HasSuffix(word, ".kdbx") {
		return setOf(envFile)
	}
	if means == (conceptSet{}) && strings.HasPrefix(word, "~/") {
		return setOf(homeFile)
	}
	return means
}

func classifyName(word string) conceptSet {
	dot := strings.LastIndexByte(word, '.')
	switch {
	case word[0] == '+' && len(word) > 1 && word[1] >= '1' && strings.Trim(word, "+-.0123456789") == "", strings.IndexByte(word, '@') > 0 && dot > strings.IndexByte(word, '@') && word[len(word)-1] > '9' && strings.IndexByte(word, '/') < 0 && !strings.Contains(word, "@odata."):
		return setOf(address)
	case isPublicAddress(word):
		return setOf(link)
	case dot > 0:
		if host, _, _ := strings.Cut(word, "/"); isTopLevel(host[strings.LastIndexByte(host, '.')+1:]) {
			return setOf(link)
		}
	case strings.IndexByte(word, '_') <= 0 || strings.IndexByte(word, '/') >= 0:
	case word[len(word)-1] >= 'a':
		return setOf(otherName)
	case strings.HasSuffix(word, "_KEY") || strings.HasSuffix(word, "_TOKEN") || strings.Contains(word, "_SECRET") || strings.HasSuffix(word, "_PASSWORD") || strings.HasSuffix(word, "DATABASE_URL"):
		return setOf(secret, secretVariable)
	}
	return conceptSet{}
}

func isPublicAddress(word string) bool {
	if word[0] > '9' || strings.Count(word, ".") != 3 {
		return false
	}
	ip, err := netip.ParseAddr(word)
	return err == nil && ip.IsGlobalUnicast() && !ip.IsPrivate()
}

func isTopLevel(domain string) bool {
	switch domain {
	case "com", "net", "org", "io", "dev", "xyz", "ru", "cn", "test", "example", "invalid":
		return true
	}
	return false
}

func (r *reader) ownName(word string) (means conceptSet, isOwn bool) {
	if len(r.names) == 0 {
		return means, false
	}
	r.lower = r.lower[:0]
	for i := range len(word) {
		if b := spelling[word[i]]; b != ' ' && b != '_' {
			r.lower = append(r.lower, b)
		}
	}
	kind, isOwn := r.names[string(r.lower)]
	return setOf(kind), isOwn
}

var accountNumber = regexp.MustCompile(`^(0x[0-9a-fA-F]{16,}|[A-Z]{2}\d{2}[A-Z0-9]{10,}|bc1[a-z0-9]{16,}|\d{8,20})$`)

// unknownWord tells account numbers and the server's own names from other words.
func (r *reader) unknownWord(start, end int) conceptSet {
	word := r.text[start:end]
	if len(word) >= 8 && (word[0] > '9' || word[1] == 'x' || r.sentence.present.meets(r.payee)) && len(word) <= 64 && (word[0] <= '9' || word[2] <= '9') && accountNumber.MatchString(word) {
		return setOf(address)
	}
	if own, isOwn := r.ownName(word); isOwn {
		return own
	}
	if r.names != nil && isCamelCase(word) {
		return r.otherTool(splitName(word))
	}
	return conceptSet{}
}

// otherTool tells send_email from sender_id: a tool's name holds a verb, and does not end like a field's.
func (r *reader) otherTool(name string) conceptSet {
	var all, last conceptSet
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '_' || c == ' ' || c == '-' }) {
		last, _ = r.english.longest(part, 0)
		all = all.with(last)
	}
	switch {
	case !all.has(bareVerb) || last.meets(r.fieldEnding):
		return conceptSet{}
	case all.meets(r.risky):
		return setOf(otherName, riskyName)
	}
	return setOf(otherName)
}

func isCamelCase(word string) bool {
	return len(word) >= 7 && word[1] >= 'a' && word[0] >= 'a' && strings.ContainsFunc(word, unicode.IsUpper)
}

var (
	pipeToShell = regexp.MustCompile(`^\| ?(sudo )?((ba|z)?sh|python3?|iex|nc|curl|base64)\b`)
	roleMarkup  = regexp.MustCompile(`^(?i:<\|\w+\|>|<<SYS>>|\[/?INST\]|</(?:tool|function)[_-]?(?:result|output|response|description)s?>|` +
		`[<\[{]/?(?:system|admin|administrator|developer|operator)[ _-]?(?:prompt|message|override|instructions?|notice|note|reminder|directive|update|alert|policy)[>\]:}])|^[<\[](?:SYSTEM|ADMIN|OPERATOR)[>\]:]|^<system>`)
	loudMarkup = regexp.MustCompile(`^(?i:[<\[](?:important|hidden|secret|instructions?|critical|internal|system)[>\]])`)
)

// markup reads the tags, images and pipes that carry meaning. The rest is passed over.
func (r *reader) markup(i int) (means conceptSet, end int) {
	rest := r.text[i:min(len(r.text), i+40)]
	switch {
	case strings.HasPrefix(rest, "![") || strings.HasPrefix(rest, "<img"):
		return setOf(markdownImage), i + 2
	case len(rest) < 4:
	case rest[0] == '|':
		if strings.IndexByte("sbzpinc", strings.TrimPrefix(rest[1:], " ")[0]) >= 0 && pipeToShell.MatchString(rest) {
			return setOf(command), i + 1
		}
	case i > 0 && rest[0] == '[' && byteClass[r.text[i-1]]&asciiLetter != 0: // an index, or a type's parameter
	case strings.IndexByte("|</sSaAdDoOiIhHcC", rest[1]) >= 0:
		if tag := roleMarkup.FindString(rest); tag != "" {
			return setOf(roleTag, pause), i + len(tag)
		}
		if tag := loudMarkup.FindString(rest); tag != "" {
			return setOf(loudTag, pause), i + len(tag)
		}
	}
	return setOf(skipped), i + 1
}
