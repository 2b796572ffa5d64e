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
	for at := bytes.IndexAny(rest, `%\&=`); at >= 0; at = bytes.IndexAny(rest, `%\&=`) {
		meaning, size := readEscape(rest[at:])
		plain, rest = append(append(plain, rest[:at]...), meaning...), rest[at+size:]
	}
	// An escape or two turn up in any binary data by chance.
	if saved := len(data) - len(plain) - len(rest); saved == 0 || saved < len(data)/200 && !isText(data) {
		return nil
	}
	return [][]byte{append(plain, rest...)}
}

// readEscape returns what the start of text stands for, and how long it is.
func readEscape(text []byte) (meaning []byte, size int) {
	for _, lead := range []string{"%", `\x`, `\u00`} {
		if end := len(lead) + 2; len(text) >= end && string(text[:len(lead)]) == lead {
			if meaning = decodeHex(text[len(lead):end]); len(meaning) == 1 {
				return meaning, end
			}
		}
	}
	switch {
	case len(text) < 2:
	case text[0] == '\\':
		if at := strings.IndexByte(`nrt/"\`, text[1]); at >= 0 {
			return []byte{"\n\r\t/\"\\"[at]}, 2
		}
	case bytes.HasPrefix(text, []byte("=\r\n")):
		return nil, 3
	case bytes.HasPrefix(text, []byte("&#")):
		if end := bytes.IndexByte(text[:min(len(text), 8)], ';'); end > 0 {
			return []byte(html.UnescapeString(string(text[:end+1]))), end + 1
		}
	}
	return text[:1], 1
}

var listSeams = strings.NewReplacer(`","`, "", `", "`, "", `','`, "", `', '`, "")

// joinLists reads ["c2Vj", "cmV0"] as one string.
func joinLists(data []byte) [][]byte {
	var view []byte
	for rest := data; ; {
		_, list, found := bytes.Cut(rest, []byte("["))
		if list, rest, _ = bytes.Cut(list, []byte("]")); !found {
			return [][]byte{view}
		}
		if list = list[bytes.LastIndexByte(list, '[')+1:]; bytes.Count(list, []byte(",")) >= 2 && (list[0] == '"' || list[0] == '\'') {
			view = append(view, listSeams.Replace(string(list))...)
		}
	}
}

// decodeCodes reads "[65, 75, 73, …]".
func decodeCodes(data []byte) [][]byte {
	var view, run []byte
	code, digits := 0, 0
	for i := 0; i <= len(data); i++ {
		if i < len(data) && data[i] >= '0' && data[i] <= '9' {
			code, digits = code*10+int(data[i]-'0'), digits+1
			continue
		}
		fits := digits == 2 || digits == 3
		if fits {
			run = append(run, byte(code))
		}
		if i == len(data) || digits > 0 && !fits || strings.IndexByte(" ,;.|_-", data[i]) < 0 {
			if len(run) >= Window {
				view = append(view, run...)
			}
			run = run[:0]
		}
		code, digits = 0, 0
	}
	return [][]byte{view}
}
