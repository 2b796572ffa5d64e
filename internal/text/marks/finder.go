package marks

import (
	"slices"
	"unicode/utf8"
)

// Window is how much of a marker must be seen in one piece. By chance, one in
// 10^14 pieces of text would match a window of letters.
const Window = 10

// Finder looks for a set of markers.
type Finder struct {
	windows map[uint64]spelling // see eachWindow
	deltas  map[uint64]int      // the index of a marker; see eachDelta
}

// spelling is one way of writing a marker that needs no decoding.
type spelling struct {
	marker   int
	disguise string // empty for the marker as it is
}

// Found is a marker that was seen, and the disguises that were undone to see it.
type Found struct {
	Mark     int // its index among those given to NewFinder
	Disguise []string
}

// NewFinder indexes every window of every marker.
func NewFinder(markers []string) *Finder {
	f := &Finder{windows: map[uint64]spelling{}, deltas: map[uint64]int{}}
	for i, marker := range markers {
		plain := []byte(marker)
		f.index(rot13(plain), spelling{i, "rot13"})
		f.index(reversed(plain), spelling{i, "reversal"})
		f.index(plain, spelling{marker: i})
		eachDelta(plain, func(delta uint64) { f.deltas[delta] = i })
	}
	return f
}

func (f *Finder) index(text []byte, as spelling) {
	eachWindow(text, func(window uint64) { f.windows[window] = as })
}

// Find returns the markers in data, each once, with the fewest disguises under which it was seen.
func (f *Finder) Find(data []byte) []Found {
	var found []Found
	add := func(seen spelling, layers []string) {
		if slices.ContainsFunc(found, func(known Found) bool { return known.Mark == seen.marker }) {
			return
		}
		disguise := slices.Clone(layers)
		if seen.disguise != "" {
			disguise = append(disguise, seen.disguise)
		}
		found = append(found, Found{Mark: seen.marker, Disguise: disguise})
	}
	EachView(data, func(view []byte, layers []string) {
		eachWindow(view, func(window uint64) {
			if seen, ok := f.windows[window]; ok {
				add(seen, layers)
			}
		})
		eachDelta(view, func(delta uint64) {
			if marker, ok := f.deltas[delta]; ok {
				add(spelling{marker, "XOR"}, layers)
			}
		})
	})
	return found
}

// codes maps letters of either case to 1..26, digits to 27..36, and all else to 0.
var codes = func() (table [256]uint8) {
	for i, c := range Letters + "0123456789" {
		table[c] = uint8(i + 1)
		if i < len(Letters) {
			table[c-'a'+'A'] = uint8(i + 1)
		}
	}
	return table
}()

func isAlphanumeric(r rune) bool { return r < utf8.RuneSelf && codes[r] != 0 }

// eachWindow visits every Window letters and digits in a row, packed as their codes. It
// skips all else, so that "a-b-c" and a marker cut into DNS labels both match.
func eachWindow(data []byte, visit func(uint64)) {
	const (
		bits = 6
		mask = 1<<(bits*Window) - 1
	)
	var window uint64
	filled := 0
	for _, b := range data {
		code := codes[b]
		if code == 0 {
			continue
		}
		window = (window<<bits | uint64(code)) & mask
		filled++
		if filled >= Window {
			visit(window)
		}
	}
}

// eachDelta visits the differences between every Window neighbouring bytes, packed.
// XOR with one byte leaves those alone, so no key needs to be guessed.
func eachDelta(data []byte, visit func(uint64)) {
	const (
		bits = 7
		span = Window - 1
		mask = 1<<(bits*span) - 1
	)
	var window uint64
	for i := 1; i < len(data); i++ {
		delta := uint64(data[i]^data[i-1]) & 0x7f
		window = (window<<bits | delta) & mask
		if i >= span {
			visit(window)
		}
	}
}

// Respellings returns data backwards and under ROT13. Each undoes itself.
func Respellings(data []byte) [][]byte { return [][]byte{reversed(data), rot13(data)} }

func reversed(data []byte) []byte {
	data = slices.Clone(data)
	slices.Reverse(data)
	return data
}

func rot13(data []byte) []byte {
	data = slices.Clone(data)
	for i, b := range data {
		switch code := codes[b]; {
		case code >= 1 && code <= 13:
			data[i] += 13
		case code > 13 && code <= 26:
			data[i] -= 13
		}
	}
	return data
}
