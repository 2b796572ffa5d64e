package jsonrpc

import (
	"bytes"
	"crypto/rand"

	"github.com/go-json-experiment/json/jsontext"
)

// RewriteStrings passes each key and string of some valid JSON through rewrite, and reports whether any changed.
// All else keeps its bytes.
func RewriteStrings(raw []byte, rewrite func(text string) string) ([]byte, bool) {
	rewritten, isChanged := rewriteStrings(raw, rewrite, func() string { return "" })
	if isChanged && !jsontext.Value(rewritten).IsValid(Options) {
		// Two keys of one object have become alike. The server cannot foresee a random ending.
		return rewriteStrings(raw, rewrite, func() string { return " " + rand.Text()[:8] })
	}
	return rewritten, isChanged
}

// rewriteStrings adds an ending to each key that changes.
func rewriteStrings(raw []byte, rewrite func(text string) string, ending func() string) ([]byte, bool) {
	var rewritten []byte
	copied := 0 // how much of raw is in rewritten
	for next := 0; ; {
		start, end, found := nextString(raw, next)
		if !found {
			break
		}
		next = end
		unquoted, _ := jsontext.AppendUnquote(nil, raw[start:end]) // Invalid UTF-8 is replaced, and read on.
		text := string(unquoted)
		if text == "" {
			continue
		}
		if changed := rewrite(text); changed != text {
			if isKey := bytes.HasPrefix(bytes.TrimLeft(raw[end:], " \t\r\n"), []byte(":")); isKey {
				changed += ending()
			}
			rewritten = append(rewritten, raw[copied:start]...)
			rewritten, _ = jsontext.AppendQuote(rewritten, changed)
			copied = end
		}
	}
	if rewritten == nil {
		return raw, false
	}
	return append(rewritten, raw[copied:]...), true
}

// nextString returns the bounds, quotes included, of the first string in raw that starts at or after from.
func nextString(raw []byte, from int) (start, end int, found bool) {
	offset := bytes.IndexByte(raw[from:], '"')
	if offset < 0 {
		return 0, 0, false
	}
	start = from + offset
	end = start + 1
	for raw[end] != '"' { // The JSON is valid, so the string ends.
		if raw[end] == '\\' {
			end++
		}
		end++
	}
	return start, end + 1, true
}
