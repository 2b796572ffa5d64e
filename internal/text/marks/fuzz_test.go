package marks

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"testing"
)

func FuzzDecoders(f *testing.F) {
	f.Add([]byte("GET /?q=%41\\u0041&#x41;H4sIAAAAAAAAA"), []byte("=\r\n<~87cUR~> 1,2,3"), uint8(0))
	f.Add([]byte("\x1f\x8b\x08"), []byte("x\x9c"), uint8(2))
	mark := Source(1).Text("secret", Letters, 2*Window)
	finder := NewFinder([]string{mark})
	encodings := []func([]byte) string{
		func(plain []byte) string { return string(plain) },
		hex.EncodeToString,
		base64.StdEncoding.EncodeToString,
	}
	f.Fuzz(func(t *testing.T, before, after []byte, layer uint8) {
		encode := encodings[int(layer)%len(encodings)]
		if data := slices.Concat(before, []byte(" "+encode([]byte(mark))+" "), after); len(finder.Find(data)) == 0 {
			t.Errorf("the mark is not found in %q", data)
		}
	})
}
