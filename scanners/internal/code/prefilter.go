package code

import (
	"bytes"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/credential"
)

// hint is a set of kinds of word. A sign of malware cannot be in a file without certain kinds.
type hint uint16

const (
	evaluates hint = 1 << iota
	launches
	decodes
	connects
	holdsSecret
	copiesMail
	namesDrop
)

func (h hint) has(some hint) bool { return h&some != 0 }

// hintWords lists the words of each kind. The keywords of the credential stores are of the kind holdsSecret too.
var hintWords = map[hint]string{
	evaluates: "eval exec Function runInThisContext runInNewContext runInContext compileFunction _compile " +
		"__import__ import_module require FunctionType",
	launches: "child_process subprocess system popen dup2 pty execa shelljs",
	decodes: "atob base64 hex b64decode b32decode b85decode a85decode a2b_base64 unhexlify fromhex decompress " +
		"marshal codecs chr inflateSync gunzipSync brotliDecompressSync createDecipheriv decrypt fromCharCode",
	connects: "fetch axios got undici http https net tls dgram dns XMLHttpRequest WebSocket urlopen urlretrieve " +
		"requests httpx aiohttp urllib3 socket smtplib HTTPConnection HTTPSConnection curl wget",
	holdsSecret: "env environ",
	copiesMail:  "bcc Bcc BCC bccRecipients BccAddresses",
	namesDrop:   "webhooks telegram " + dropSites,
}

// keyword is what is known of one word that gives a hint.
type keyword struct {
	hint  hint
	after string // the punctuation that must stand before it, if any
}

// keywordIndex finds keywords. Every word of every dependency is looked up, so it rules most out without hashing them.
type keywordIndex struct {
	byWord map[string]keyword
	// lengths has, for each first byte, the bit n set if a keyword of n bytes starts with it.
	lengths [256]uint32
}

var keywords = newKeywordIndex()

func newKeywordIndex() *keywordIndex {
	index := &keywordIndex{byWord: map[string]keyword{}}
	for kind, list := range hintWords {
		for word := range strings.FieldsSeq(list) {
			index.add(word, kind, "")
		}
	}
	for _, store := range credential.Stores() {
		if word := strings.TrimLeft(store.Keyword, ".-"); word != "" {
			index.add(word, holdsSecret, strings.TrimSuffix(store.Keyword, word))
		}
	}
	return index
}

func (k *keywordIndex) add(word string, kind hint, after string) {
	k.byWord[word] = keyword{hint: k.byWord[word].hint | kind, after: after}
	k.lengths[word[0]] |= 1 << len(word)
}

// mayHave reports whether some keyword has the first byte and the length of word.
func (k *keywordIndex) mayHave(word []byte) bool {
	return len(word) < 32 && k.lengths[word[0]]&(1<<len(word)) != 0
}

// inWord says of each byte whether it can be a part of a name.
var inWord = func() [256]bool {
	var table [256]bool
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_" {
		table[c] = true
	}
	return table
}()

// isSuspect reports whether a dependency's file is worth parsing.
func isSuspect(source []byte) bool {
	found := hintsIn(source)
	mayRunPayload := found.has(evaluates|launches) && found.has(decodes|connects)
	mayLeak := found.has(connects) && found.has(holdsSecret|namesDrop|decodes)
	return mayRunPayload || mayLeak || found.has(copiesMail) || isObfuscated(source) || hasOddEncoding(source)
}

// hintsIn returns the kinds of word that a file has, in one pass over its bytes.
func hintsIn(source []byte) hint {
	var found hint
	for end := 0; end < len(source); end++ {
		if !inWord[source[end]] {
			continue
		}
		start := end
		for end < len(source) && inWord[source[end]] {
			end++
		}
		word := source[start:end]
		switch {
		case keywords.mayHave(word):
			known := keywords.byWord[string(word)]
			isNew := known.hint&^found != 0
			before := source[:start]
			if isNew && endsWith(before, known.after) && isInTellingSense(string(word), before, source[end:]) {
				found |= known.hint
			}
		case word[0] <= '9' && start > 0 && startsPublicAddress(source[start-1], source[start:]):
			found |= namesDrop
		}
	}
	return found
}

// isInTellingSense reports whether a keyword, between the texts before and after it, may mean what its hint says.
// Some keywords are common in other senses: "exec" is also a method of regular expressions.
func isInTellingSense(word string, before, after []byte) bool {
	previous := lastByte(before)
	next := nextNonSpace(after)
	startsString := isQuote(previous) || previous == ':' // as in "node:http"
	switch word {
	case "exec", "Function":
		return next == '(' && previous != '.'
	case "require": // of a name that is being decoded
		return startsWith(after, "(Buffer") || startsWith(after, "(atob") || startsWith(after, "(String.")
	case "fetch", "chr", "system":
		return next == '('
	case "http", "https", "net", "tls", "dns", "got", "hex": // as the name of a module or an encoding
		return startsString && (isQuote(next) || next == '/')
	case "requests", "socket":
		hasMember := next == '.' && len(after) > 1 && inWord[after[1]]
		return hasMember || endsWith(before, "from ") || endsWith(before, "import ") || startsString
	case "env": // the whole of it
		return endsWith(before, "process.") && next != '.' && next != '['
	case "environ": // the whole of it
		return next != '[' && !startsWith(after, ".get")
	case "paste", "interact", "webhook": // as a label of a host
		return next == '.' && (previous == '/' || previous == '.' || startsString)
	}
	return true
}

// lastByte returns a space for an empty text.
func lastByte(text []byte) byte {
	if len(text) == 0 {
		return ' '
	}
	return text[len(text)-1]
}

// nextNonSpace returns the first byte that is not white space, or a space if there is none nearby.
func nextNonSpace(text []byte) byte {
	const nearby = 40
	rest := bytes.TrimLeft(text[:min(len(text), nearby)], " \t\r\n")
	if len(rest) == 0 {
		return ' '
	}
	return rest[0]
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func startsWith(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }

func endsWith(text []byte, suffix string) bool { return bytes.HasSuffix(text, []byte(suffix)) }

// startsPublicAddress reports whether a literal or a URL goes on with something like a public IPv4 address.
func startsPublicAddress(previous byte, rest []byte) bool {
	if previous != '/' && !isQuote(previous) {
		return false
	}
	rest = rest[:min(len(rest), len("255.255.255.255"))]
	length := len(rest) - len(bytes.TrimLeft(rest, "0123456789."))
	address := rest[:length]
	return bytes.Count(address, []byte(".")) == 3 && isDrop(string(address))
}

// obfuscatedPrefix starts the names, such as _0x1a2b, that javascript-obfuscator and its imitators make up.
const obfuscatedPrefix = "_0x"

// isObfuscated reports whether a file has many different names of an obfuscator's making.
func isObfuscated(source []byte) bool {
	const enoughNames, digits = 20, 4
	names := map[string]bool{}
	for len(names) < enoughNames {
		before, after, _ := bytes.Cut(source, []byte(obfuscatedPrefix))
		if len(after) <= digits {
			return false
		}
		startsName := len(before) > 0 && !inWord[lastByte(before)]
		if name := after[:digits]; startsName && len(bytes.Trim(name, "0123456789abcdef")) == 0 {
			names[string(name)] = true
		}
		source = after
	}
	return true
}

// oddEncoding matches "# coding: utf-7" or "# coding: unicode_escape" in one of the first two lines.
var oddEncoding = regexp.MustCompile(`(?i)\A(.*\n)?[ \t\f]*#.*coding[:=][ \t]*(u(tf)?[-_]?7|.*escape)`)

// hasOddEncoding spots Python source whose bytes do not spell the words that the interpreter will read.
func hasOddEncoding(source []byte) bool {
	head := source[:min(len(source), 400)]
	return bytes.Contains(head, []byte("coding")) && oddEncoding.Match(head)
}
