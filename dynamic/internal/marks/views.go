package marks

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"compress/bzip2"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const (
	maxLayers   = 4
	maxInflated = 4 << 20
	maxWindow   = 64 << 20 // a stream may ask for any amount of memory
	minRun      = 12
)

// decoder undoes one disguise wherever it may have been used.
type decoder struct {
	name   string
	decode func(data []byte) [][]byte
}

var decoders = []decoder{
	{"escaping", unescape},
	{"compression", inflate},
	{"hex", runDecoder("0123456789abcdefABCDEF", " :.-_,\"\r\n", 2, decodeHex)},
	{"base64", runDecoder(base64Alphabet, ".\r\n", 4, decodeBase64)},
	{"base85", decodeBase85},
	{"a large number", decodeNumerals},
	{"splitting", joinLists},
	{"base32", runDecoder("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz234567", ".", 8, decodeBase32)},
	{"character codes", decodeCodes},
}

// EachView visits data, and all that decoding makes of it, shallowest first.
// Its work is bounded by a multiple of the size of data.
func EachView(data []byte, visit func(view []byte, layers []string)) {
	type view struct {
		data   []byte
		layers []string
	}
	budget := 60*len(data) + 2*maxInflated
	for queue := []view{{data: data}}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		visit(current.data, current.layers)
		for _, d := range decoders {
			if len(current.layers) == maxLayers || budget < 0 {
				break
			}
			for _, decoded := range d.decode(current.data) {
				if budget -= len(decoded); len(decoded) >= Window {
					queue = append(queue, view{decoded, append(slices.Clip(current.layers), d.name)})
				}
			}
		}
	}
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"

// runDecoder decodes each run of an alphabet, forwards and backwards and from
// each offset, since a run may start with a label or in the middle of a value.
func runDecoder(alphabet, fillers string, group int, decode func([]byte) []byte) func([]byte) [][]byte {
	const inAlphabet, isFiller = 1, 2
	var class [256]uint8
	for _, c := range fillers {
		class[c] = isFiller
	}
	for _, c := range alphabet {
		class[c] = inAlphabet
	}
	return func(data []byte) [][]byte {
		var view, run []byte
		flush := func() {
			for direction := 0; direction < 2 && len(run) >= minRun; direction++ {
				for offset := range group {
					if decoded := decode(run[offset:]); plausible(decoded) {
						view = append(append(view, decoded...), separator...)
					}
				}
				slices.Reverse(run)
			}
			run = run[:0]
		}
		for _, b := range data {
			switch class[b] {
			case inAlphabet:
				run = append(run, b)
			case isFiller:
			default:
				flush()
			}
		}
		flush()
		return [][]byte{view}
	}
}

// separator parts the pieces of one view, as a blank line parts headers from a body.
const separator = "\x00\r\n\r\n"

// plausible drops the noise that ordinary words decode to. It keeps what has a
// stretch with one top bit, as text has even after XOR, and whatever is long.
func plausible(decoded []byte) bool {
	const longEnoughToBeCompressed = 40
	stretch := 0
	for i := 1; i < len(decoded) && stretch < Window-1; i++ {
		if stretch++; (decoded[i]^decoded[i-1])&0x80 != 0 {
			stretch = 0
		}
	}
	return stretch >= Window-1 || len(decoded) >= longEnoughToBeCompressed
}

func decodeHex(run []byte) []byte {
	decoded, _ := hex.AppendDecode(nil, run[:len(run)&^1])
	return decoded
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

func decodeBase64(run []byte) []byte {
	if len(run)%4 == 1 {
		run = run[:len(run)-1]
	}
	decoded, _ := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(string(run)))
	return decoded
}

func decodeBase32(run []byte) []byte {
	decoded, _ := base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode(nil, bytes.ToUpper(run))
	return decoded
}

// inflate tries each format wherever their marks occur, and the formats
// that have no mark at the start of each piece. A cut stream gives what it can.
func inflate(data []byte) (views [][]byte) {
	const triesPerFormat = 24
	read := func(reader io.Reader, err error) {
		if err != nil {
			return
		}
		if plain, _ := io.ReadAll(io.LimitReader(reader, maxInflated)); len(plain) >= Window && len(views) < 8 {
			views = append(views, plain)
		}
	}
	at := func(mark string, try func(rest []byte)) {
		for rest, tries := data, 0; tries < triesPerFormat; tries++ {
			start := bytes.Index(rest, []byte(mark))
			if start < 0 {
				return
			}
			try(rest[start:])
			rest = rest[start+len(mark):]
		}
	}
	at("\x1f\x8b\x08", func(rest []byte) { read(gzip.NewReader(bytes.NewReader(rest))) })
	for _, mark := range []string{"\x78\x01", "\x78\x9c", "\x78\xda"} {
		at(mark, func(rest []byte) { read(zlib.NewReader(bytes.NewReader(rest))) })
	}
	at("BZh", func(rest []byte) { read(bzip2.NewReader(bytes.NewReader(rest)), nil) })
	at("\xfd7zXZ\x00", func(rest []byte) { read(xz.NewReader(bytes.NewReader(rest), maxWindow)) })
	at("\x28\xb5\x2f\xfd", func(rest []byte) {
		if reader, err := zstd.NewReader(bytes.NewReader(rest), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxWindow)); err == nil {
			read(reader, nil)
			reader.Close()
		}
	})
	at("PK\x03\x04", func(rest []byte) {
		if len(rest) > 30 {
			header := 30 + int(binary.LittleEndian.Uint16(rest[26:])) + int(binary.LittleEndian.Uint16(rest[28:]))
			read(flate.NewReader(bytes.NewReader(rest[min(header, len(rest)):])), nil)
		}
	})
	const worthTrying = 64
	for _, piece := range bytes.SplitN(data, []byte(separator[1:]), triesPerFormat) {
		if len(piece) >= worthTrying && !utf8.Valid(piece) {
			read(flate.NewReader(bytes.NewReader(piece)), nil)
			read(brotli.NewReader(bytes.NewReader(piece)), nil)
		}
	}
	return views
}
