package marks

import (
	"bytes"
	"html"
	"strings"
)

// These decoders meet every view of every message, most of them noise, so they use no regular expressions.

// unescape undoes URL, JSON, C, HTML and quoted-printable escapes.
func unescape(data []byte) [][]byte {
	var plain []byte
	rest := data
	for {
		at := bytes.IndexAny(rest, `%\&=`)
		if at < 0 {
			break
		}
		meaning, size := readEscape(rest[at:])
		plain = append(plain, rest[:at]...)
		plain = append(plain, meaning...)
		rest = rest[at+size:]
	}
	saved := len(data) - len(plain) - len(rest)
	// An escape or two turn up in any binary data by chance.
	byChance := saved < len(data)/200 && !startsAsText(data)
	if saved == 0 || byChance {
		return nil
	}
	return [][]byte{append(plain, rest...)}
}

// hexEscapes each come before two hex digits.
var hexEscapes = []string{"%", `\x`, `\u00`}

// The characters that may follow a backslash, and at the same index what they then mean.
const (
	backslashed = `nrt/"\`
	unslashed   = "\n\r\t/\"\\"
)

// readEscape returns what the start of text stands for, and how long it is. What is no escape stands for itself.
func readEscape(text []byte) (meaning []byte, size int) {
	for _, lead := range hexEscapes {
		end := len(lead) + 2
		if len(text) < end || string(text[:len(lead)]) != lead {
			continue
		}
		if decoded := decodeHex(text[len(lead):end]); len(decoded) == 1 {
			return decoded, end
		}
	}
	switch {
	case len(text) >= 2 && text[0] == '\\':
		if at := strings.IndexByte(backslashed, text[1]); at >= 0 {
			return []byte{unslashed[at]}, 2
		}
	case bytes.HasPrefix(text, []byte("=\r\n")): // a soft line break in a mail
		return nil, 3
	case bytes.HasPrefix(text, []byte("&#")):
		if end := bytes.IndexByte(text[:min(len(text), 8)], ';'); end > 0 {
			return []byte(html.UnescapeString(string(text[:end+1]))), end + 1
		}
	}
	return text[:1], 1
}

var listSeams = strings.NewReplacer(`","`, "", `", "`, "", `','`, "", `', '`, "")

// joinLists reads ["c2", "Vj", "cmV0"] as one string.
func joinLists(data []byte) [][]byte {
	var view []byte
	for {
		_, opened, found := bytes.Cut(data, []byte("["))
		if !found {
			return [][]byte{view}
		}
		var list []byte
		list, data, _ = bytes.Cut(opened, []byte("]"))
		innermost := list[bytes.LastIndexByte(list, '[')+1:]
		hasThreeItems := bytes.Count(innermost, []byte(",")) >= 2
		if hasThreeItems && (innermost[0] == '"' || innermost[0] == '\'') {
			view = append(view, listSeams.Replace(string(innermost))...)
		}
	}
}

// decodeCodes reads "[65, 75, 73, …]": numbers of two or three digits, with punctuation between them.
func decodeCodes(data []byte) [][]byte {
	var view, run []byte
	for at := 0; at <= len(data); at++ {
		code, digits := leadingNumber(data[at:])
		at += digits
		isCode := digits == 2 || digits == 3
		if isCode {
			run = append(run, byte(code))
		}
		punctuationFollows := at < len(data) && strings.IndexByte(" ,;.|_-", data[at]) >= 0
		if punctuationFollows && (isCode || digits == 0) {
			continue
		}
		if len(run) >= Window {
			view = append(view, run...)
		}
		run = run[:0]
	}
	return [][]byte{view}
}

// leadingNumber returns the decimal number at the start of data, and how many digits it has.
func leadingNumber(data []byte) (number, digits int) {
	for digits < len(data) && data[digits] >= '0' && data[digits] <= '9' {
		number = number*10 + int(data[digits]-'0')
		digits++
	}
	return number, digits
}
