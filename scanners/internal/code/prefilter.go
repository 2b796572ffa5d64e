package code

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/credential"
)

// hint is a kind of word without which a sign of malware cannot be in a file.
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

// storeKeywords maps the keyword of each credential store to the punctuation that must stand before it, if any.
var storeKeywords = func() map[string]string {
	keywords := map[string]string{}
	for _, store := range credential.Stores() {
		if word := strings.TrimLeft(store.Keyword, ".-"); word != "" {
			keywords[word] = strings.TrimSuffix(store.Keyword, word)
		}
	}
	return keywords
}()

var hints, hintLengths = func() (table map[string]hint, lengths [256]uint32) {
	table = map[string]hint{}
	for kind, list := range map[hint]string{
		evaluates: "eval exec Function runInThisContext runInNewContext runInContext compileFunction _compile __import__ import_module require FunctionType",
		launches:  "child_process subprocess system popen dup2 pty execa shelljs",
		decodes: "atob base64 hex b64decode b32decode b85decode a85decode a2b_base64 unhexlify fromhex decompress marshal codecs chr " +
			"inflateSync gunzipSync brotliDecompressSync createDecipheriv decrypt fromCharCode",
		connects: "fetch axios got undici http https net tls dgram dns XMLHttpRequest WebSocket urlopen urlretrieve requests httpx aiohttp urllib3 socket smtplib " +
			"HTTPConnection HTTPSConnection curl wget",
		holdsSecret: "env environ " + strings.Join(slices.Collect(maps.Keys(storeKeywords)), " "),
		copiesMail:  "bcc Bcc BCC bccRecipients BccAddresses",
		namesDrop:   "webhooks telegram " + dropSites,
	} {
		for word := range strings.FieldsSeq(list) {
			table[word] |= kind
			lengths[word[0]] |= 1 << len(word)
		}
	}
	return table, lengths
}()

var inWord = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_" {
		table[c] = true
	}
	return table
}()

// isSuspect says, in one pass over its bytes, whether a dependency's file is worth parsing.
func isSuspect(source []byte) bool {
	var found hint
	for i := 0; i < len(source); i++ {
		if !inWord[source[i]] {
			continue
		}
		start := i
		for i < len(source) && inWord[source[i]] {
			i++
		}
		if word := source[start:i]; len(word) < 32 && hintLengths[word[0]]&(1<<len(word)) != 0 {
			if kind := hints[string(word)]; kind&^found != 0 && isUsed(string(word), source[:start], source[i:]) {
				found |= kind
			}
		} else if word[0] <= '9' && start > 0 && startsAddress(source[start-1], source[start:]) {
			found |= namesDrop
		}
	}
	both := func(a, b hint) bool { return found&a != 0 && found&b != 0 }
	return both(evaluates|launches, decodes|connects) || both(connects, holdsSecret|namesDrop|decodes) || found&copiesMail != 0 ||
		isObfuscated(source) || hasOddEncoding(source)
}

// isUsed tells the common words in their telling sense from the same in any other.
func isUsed(word string, before, after []byte) bool {
	previous, next := byte(' '), byte(' ')
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	if rest := bytes.TrimLeft(after[:min(len(after), 40)], " \t\r\n"); len(rest) > 0 {
		next = rest[0]
	}
	quoted := previous == '"' || previous == '\'' || previous == '`' || previous == ':'
	switch word {
	case "exec", "Function":
		return next == '(' && previous != '.'
	case "require":
		return next == '(' && (bytes.HasPrefix(after, []byte("(Buffer")) || bytes.HasPrefix(after, []byte("(atob")) || bytes.HasPrefix(after, []byte("(String.")))
	case "fetch", "chr", "system":
		return next == '('
	case "http", "https", "net", "tls", "dns", "got", "hex":
		return quoted && (next == '"' || next == '\'' || next == '`' || next == '/')
	case "requests", "socket":
		return next == '.' && len(after) > 1 && inWord[after[1]] || bytes.HasSuffix(before, []byte("from ")) || bytes.HasSuffix(before, []byte("import ")) || quoted
	case "env":
		return bytes.HasSuffix(before, []byte("process.")) && next != '.' && next != '['
	case "environ":
		return next != '[' && !bytes.HasPrefix(after, []byte(".get"))
	case "paste", "interact", "webhook":
		return next == '.' && (previous == '/' || previous == '.' || quoted)
	}
	return bytes.HasSuffix(before, []byte(storeKeywords[word]))
}

// startsAddress reports whether a literal or a URL goes on with something like a public IPv4 address.
func startsAddress(previous byte, rest []byte) bool {
	if previous != '/' && previous != '"' && previous != '\'' && previous != '`' {
		return false
	}
	rest = rest[:min(len(rest), len("255.255.255.255"))]
	digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789."))]
	return bytes.Count(digits, []byte(".")) == 3 && isDrop(string(digits))
}

// isObfuscated knows the names that javascript-obfuscator and its imitators make up.
func isObfuscated(source []byte) bool {
	const telling = 20
	names := map[string]bool{}
	for rest, found := source, true; found && len(names) < telling; {
		var before []byte
		if before, rest, found = bytes.Cut(rest, []byte("_0x")); len(rest) > 4 && len(bytes.Trim(rest[:4], "0123456789abcdef")) == 0 &&
			len(before) > 0 && !inWord[before[len(before)-1]] {
			names[string(rest[:4])] = true
		}
	}
	return len(names) == telling
}

var oddEncoding = regexp.MustCompile(`(?i)\A(.*\n)?[ \t\f]*#.*coding[:=][ \t]*(u(tf)?[-_]?7|.*escape)`)

// hasOddEncoding spots Python source whose bytes do not spell the words that the interpreter will read.
func hasOddEncoding(source []byte) bool {
	head := source[:min(len(source), 400)]
	return bytes.Contains(head, []byte("coding")) && oddEncoding.Match(head)
}
