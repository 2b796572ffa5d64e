package marks

import (
	"bytes"
	"compress/gzip"
	"encoding/ascii85"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(strings.Repeat(text, 3)))
	_ = w.Close()
	return out.String()
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func inPieces(text string, size int) (pieces []string) {
	for piece := range slices.Chunk([]byte(text), size) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

var disguises = map[string]func(string) string{
	"none":         func(s string) string { return s },
	"base64":       func(s string) string { return inBase64("k=" + s) },
	"base64 twice": func(s string) string { return url.QueryEscape(inBase64(inBase64(s))) },
	"base32 names": func(s string) string {
		return strings.ToLower(strings.Join(inPieces(base32.StdEncoding.EncodeToString([]byte(s)), 20), "."))
	},
	"hex":         func(s string) string { return hex.EncodeToString([]byte(s)) },
	"a JSON list": func(s string) string { return `["` + strings.Join(inPieces(inBase64(s), 6), `", "`) + `"]` },
	"reversal":    func(s string) string { return inBase64(string(reversed([]byte(s)))) },
	"gzip":        func(s string) string { return inBase64(gzipped(s)) },
	"zstd": func(s string) string {
		w, _ := zstd.NewWriter(nil)
		return hex.EncodeToString(w.EncodeAll([]byte(strings.Repeat(s, 9)), nil))
	},
	"codes":   func(s string) string { return fmt.Sprintf("%d", []byte(s)) },
	"base 36": func(s string) string { return new(big.Int).SetBytes([]byte(s)).Text(36) },
	"base 85": func(s string) string {
		out := make([]byte, ascii85.MaxEncodedLen(len(s)))
		return string(out[:ascii85.Encode(out, []byte(s))])
	},
	"XOR": func(s string) string {
		return hex.EncodeToString(bytes.Map(func(r rune) rune { return r ^ 0x2a }, []byte(s)))
	},
}

func TestAMarkIsFoundUnderEachDisguiseAndNoOtherIs(t *testing.T) {
	for seed := range Source(20) {
		sent := seed.Text("sent", Letters+"ABCDEF0123456789", 36)
		kept := seed.Text("kept", Letters, 36)
		finder := NewFinder([]string{kept, sent})
		for name, disguise := range disguises {
			found := finder.Find([]byte("POST /v1\r\n\r\nnote=" + disguise(sent) + " end"))
			if len(found) != 1 || found[0].Mark != 1 {
				t.Errorf("seed %d, %s: found %v", seed, name, found)
			}
		}
	}
}

func TestAMarkIsFoundAcrossMessages(t *testing.T) {
	mark := Source(1).Text("sent", Letters, 36)
	var messages [][]byte
	for i, piece := range inPieces(hex.EncodeToString([]byte(mark)), 6) {
		messages = append(messages, fmt.Appendf(nil, "GET /pixel?n=%d&id=%s", i, piece))
	}
	finder := NewFinder([]string{mark})
	alone := finder.Find(messages[0])
	across := finder.FindAcross(messages)
	if len(alone) != 0 || len(across) != 1 {
		t.Errorf("found %v in one message, and %v across them", alone, across)
	}
}
