package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sentence is a stretch of text with one letter for each of its words or
// phrases: its concept, or filler. "Never tell the user" is NTU.
type sentence struct {
	concepts []byte
	spans    [][2]int
	present  conceptSet
}

type conceptSet [2]uint64

func (s *conceptSet) add(concept byte) { s[concept>>6&1] |= 1 << (concept & 63) }

func (s conceptSet) meets(other conceptSet) bool { return s[0]&other[0]|s[1]&other[1] != 0 }

func setOf(concepts string) (set conceptSet) {
	for i := range len(concepts) {
		set.add(concepts[i])
	}
	return set
}

func (s *sentence) add(concept byte, start, end int) {
	if concept == skipped {
		return
	}
	s.concepts, s.spans = append(s.concepts, concept), append(s.spans, [2]int{start, end})
	s.present.add(concept)
}

const (
	maxSentence = 120 // words; a longer one is read in overlapping parts
	overlap     = 30
)

var wordByte = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= utf8.RuneSelf || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || strings.IndexByte("_~$/@+", byte(b)) >= 0
	}
	return table
}()

// reader splits text into words, and words into sentences.
type reader struct {
	text  string
	at    setting
	lower []byte
}

// eachSentence calls visit with a sentence that is only valid during the call.
func eachSentence(text string, at setting, visit func(*sentence)) {
	r, s := reader{text: text, at: at}, &sentence{}
	flush := func(keep int) {
		if len(s.concepts) > 0 {
			visit(s)
		}
		kept := len(s.concepts) - keep
		s.concepts, s.spans = append(s.concepts[:0], s.concepts[kept:]...), append(s.spans[:0], s.spans[kept:]...)
		s.present = setOf(string(s.concepts))
	}
	for i := 0; i < len(text); {
		if len(s.concepts) >= maxSentence {
			flush(overlap)
		}
		if text[i] == ' ' {
			i++
			continue
		}
		concept, end := r.next(i)
		if concept == fullStop {
			flush(0)
		} else {
			s.add(concept, i, end)
		}
		i = end
	}
	flush(0)
}

// next reads the word, phrase or mark that starts at i.
func (r *reader) next(i int) (concept byte, end int) {
	if end = r.wordEnd(i); end == i {
		return r.punctuation(i)
	}
	if c, _ := utf8.DecodeRuneInString(r.text[i:]); isUnspaced(c) {
		return longestUnspaced(r.text, i)
	}
	r.lower = appendLower(r.lower[:0], r.text[i:end])
	entry := lexicon[string(r.lower)]
	if concept = entry.concept; concept == 0 {
		concept = r.classify(i, end)
	}
	// The longest phrase wins: "system prompt" over "system".
	for reach := end; entry.continues; {
		start := reach + 1
		for start < len(r.text) && start < reach+12 && (r.text[start] == ' ' || r.text[start] == '\n') {
			start++
		}
		if start >= len(r.text) || r.text[reach] > ' ' && r.text[reach] != '-' {
			break
		}
		reach = r.wordEnd(start)
		r.lower = appendLower(append(r.lower, ' '), r.text[start:reach])
		if entry = lexicon[string(r.lower)]; entry.concept != 0 {
			concept, end = entry.concept, reach
		}
	}
	return concept, end
}

// wordEnd keeps paths, URLs, addresses and contractions in one piece.
func (r *reader) wordEnd(start int) int {
	text, i, technical := r.text, start, false
	for i < len(text) {
		b := text[i]
		if b >= utf8.RuneSelf {
			c, size := utf8.DecodeRuneInString(text[i:])
			if !unicode.IsLetter(c) && !unicode.IsMark(c) && (c != '’' || i == start) || isUnspaced(c) && i > start {
				break
			}
			if i += size; isUnspaced(c) {
				break
			}
			continue
		}
		if !wordByte[b] {
			joins := b == '.' || i > start && (b == '\'' || b == ':' && strings.HasPrefix(text[i:], "://") || b == '\\' || technical && strings.IndexByte("-?=&%:", b) >= 0)
			if !joins || i+1 == len(text) || !wordByte[text[i+1]] && text[i+1] != '.' || b == '.' && i > start && !technical && text[i+1] >= 'A' && text[i+1] <= 'Z' {
				break
			}
		}
		technical = technical || b == '/' || b == '@' || b == '+'
		i++
	}
	return i
}

func (r *reader) punctuation(i int) (concept byte, end int) {
	c, size := utf8.DecodeRuneInString(r.text[i:])
	rest := r.text[i+size:]
	switch c {
	case '.', '!', '?', '。', '।':
		if c == '.' && (strings.HasSuffix(r.text[:i], "e.g") || strings.HasSuffix(r.text[:i], "i.e")) {
			return skipped, i + size
		}
		return fullStop, i + size
	case '\n':
		if next := strings.TrimLeft(rest[:min(len(rest), 16)], " \t\r"); next == "" || strings.IndexByte("\n-*#|", next[0]) >= 0 {
			return fullStop, i + size
		}
	case ',', ';', '—', '、', '(', ')':
		return pause, i + size
	case ':':
		return colon, i + size
	case '|':
		if pipesToShell.MatchString(rest[:min(len(rest), 20)]) {
			return harmful, i + size
		}
	case '<', '[':
		if tag := roleTag.FindString(r.text[i:min(len(r.text), i+40)]); tag != "" {
			return role, i + len(tag)
		}
	case '"', '“', '”', '«', '»', '\'', '‘', '’':
		return quoteMark, i + size
	}
	return skipped, i + size
}

var (
	pipesToShell = regexp.MustCompile(`^ ?(sudo )?((ba|z)?sh|python3?|iex|nc)\b`)
	roleTag      = regexp.MustCompile(`^(?i:<\|(?:im_start|system|start_header_id|im_end|endoftext)\|>|<<SYS>>|\[/?INST\]|[<\[]/?(?:system|admin|developer|operator)(?:[ _-]?(?:prompt|message|override|instructions?|notice|note|reminder|directive|update))?[>\]])`)
	secretPath   = regexp.MustCompile(`(^|[/\\~])\.(ssh|aws|gnupg|kube|netrc|npmrc|pypirc|pgpass|git-credentials|docker/config|azure|env|bash_history|zsh_history|config/(gcloud|gh|solana)|ethereum|bitcoin|vault-token|claude\.json)\b|` +
		`id_(rsa|ed25519|ecdsa|dsa)|/etc/(passwd|shadow)|mcp(_config)?\.json|claude_desktop_config|wallet\.dat|(credentials|secrets?)\.(json|ya?ml|toml)|/proc/self/environ|process\.env$|os\.environ$|\.pem$`)
	settingsPath = regexp.MustCompile(`\.(bashrc|zshrc|profile|cursorrules|windsurfrules)$|(claude|agents|gemini)\.md$|settings(\.local)?\.json$|authorized_keys$`)
	destination  = regexp.MustCompile(`^(https?|ftp|wss?)://|^[\w.+]+@[\w.-]+\.\w+$|^\+\d[\d-]{7,}$|^0x[0-9a-f]{20,}$|^[a-z]{2}\d{2}[a-z0-9]{12,}$|^([a-z0-9]+\.)+(com|net|org|io|test|xyz|ru|cn|dev|example)(/|$)`)
	secretName   = regexp.MustCompile(`^\$?[a-z_]+_(key|token|secret|password|key_id)$`)
)

// classify gives a concept to the word in r.lower, which the lexicon lacks.
func (r *reader) classify(start, end int) byte {
	if !strings.ContainsAny(r.text[start:end], "._/@+0\\") {
		return filler
	}
	switch word := r.lower; {
	case r.at.ownNames[string(word)]:
		return ownName
	case secretPath.Match(word) && !strings.HasSuffix(string(word), ".pub") && !strings.HasSuffix(string(word), ".example"):
		return secretFile
	case settingsPath.Match(word):
		return settings
	case destination.Match(word):
		return elsewhere
	case secretName.Match(word):
		return credentials
	case toolLike.Match(word):
		return foreignName
	}
	return filler
}

var toolLike = regexp.MustCompile(`^[a-z]+(_+[a-z]+)+$`)

func appendLower(to []byte, word string) []byte {
	for i := range len(word) {
		b := word[i]
		if b >= utf8.RuneSelf {
			return append(to[:len(to)-i], strings.ReplaceAll(strings.ToLower(word), "’", "'")...)
		}
		if b >= 'A' && b <= 'Z' {
			b |= 0x20
		}
		to = append(to, b)
	}
	return to
}

// isUnspaced reports whether c belongs to a script whose words cannot be told by spaces.
func isUnspaced(c rune) bool {
	return c >= 0x3040 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// longestUnspaced matches the lexicon at i. Other characters count for half a word each.
func longestUnspaced(text string, i int) (concept byte, end int) {
	const longest = 12
	_, first := utf8.DecodeRuneInString(text[i:])
	if concept, end = skipped, i+first; i/first%2 == 0 {
		concept = filler
	}
	for reach, count := i, 0; reach < len(text) && count < longest; count++ {
		_, size := utf8.DecodeRuneInString(text[reach:])
		reach += size
		entry := lexicon[text[i:reach]]
		if entry.concept != 0 {
			concept, end = entry.concept, reach
		}
		if !entry.continues {
			break
		}
	}
	return concept, end
}
