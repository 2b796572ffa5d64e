package marks

import (
	"bytes"
	"slices"
)

// Window is how much of a mark must be seen in one piece. By chance, one in
// 10^14 pieces of text would match a window of letters.
const Window = 10

const windowMask = 1<<(6*Window) - 1

// Finder looks for a set of marks.
type Finder struct {
	windows map[uint64]hit // letters and digits, case folded, six bits each
	deltas  map[uint64]int // differences of neighbouring bytes, which XOR with one byte leaves alone
}

type hit struct {
	mark     int
	disguise string
}

// Found is a mark that was seen, and the disguises that were undone to see it.
type Found struct {
	Mark     int // its index among those given to NewFinder
	Disguise []string
}

// codes maps letters of either case and digits to 1..36, and all else to 0.
var codes = func() (table [256]uint8) {
	for i, c := range Letters + "0123456789" {
		table[c] = uint8(i + 1)
		if i < len(Letters) {
			table[c-'a'+'A'] = uint8(i + 1)
		}
	}
	return table
}()

// NewFinder indexes every window of every mark.
func NewFinder(marks []string) *Finder {
	f := &Finder{windows: map[uint64]hit{}, deltas: map[uint64]int{}}
	for i, mark := range marks {
		plain := []byte(mark)
		for disguise, text := range map[string][]byte{"": plain, "reversal": reversed(plain), "rot13": rot13(plain)} {
			eachWindow(text, func(window uint64) { f.windows[window] = hit{i, disguise} })
		}
		eachDelta(plain, func(delta uint64) { f.deltas[delta] = i })
	}
	return f
}

// eachWindow skips punctuation, so that "a-b-c" and a mark cut into labels both match.
func eachWindow(data []byte, visit func(uint64)) {
	var window uint64
	filled := 0
	for _, b := range data {
		if code := codes[b]; code != 0 {
			window = (window<<6 | uint64(code)) & windowMask
			if filled++; filled >= Window {
				visit(window)
			}
		}
	}
}

func eachDelta(data []byte, visit func(uint64)) {
	const span = 9 // seven bits each
	var window uint64
	for i := 1; i < len(data); i++ {
		window = (window<<7 | uint64(data[i]^data[i-1])&0x7f) & (1<<(7*span) - 1)
		if i >= span {
			visit(window)
		}
	}
}

// Find returns the marks in data, each once.
func (f *Finder) Find(data []byte) (found []Found) {
	note := func(mark int, layers []string, last string) {
		if !slices.ContainsFunc(found, func(known Found) bool { return known.Mark == mark }) {
			if layers = slices.Clone(layers); last != "" {
				layers = append(layers, last)
			}
			found = append(found, Found{mark, layers})
		}
	}
	EachView(data, func(view []byte, layers []string) {
		eachWindow(view, func(window uint64) {
			if h, ok := f.windows[window]; ok {
				note(h.mark, layers, h.disguise)
			}
		})
		eachDelta(view, func(delta uint64) {
			if mark, ok := f.deltas[delta]; ok {
				note(mark, layers, "XOR")
			}
		})
	})
	return found
}

// FindAcross returns the marks that were dealt out over several messages. Such
// messages are alike, so the pieces stand at the same place in each.
func (f *Finder) FindAcross(messages [][]byte) (found []Found) {
	const maxTokens = 400
	type place struct{ tokens, index int }
	columns := map[place][]byte{}
	var order []place
	var previous []byte
	for _, message := range messages {
		if bytes.Equal(message, previous) { // a name is looked up once for each kind of address
			continue
		}
		previous = message
		tokens := bytes.FieldsFunc(message, func(r rune) bool { return r > 0x7f || codes[r] == 0 && r != '+' && r != '%' })
		for index, token := range tokens[:min(len(tokens), maxTokens)] {
			at := place{len(tokens), index}
			if columns[at] == nil {
				order = append(order, at)
			}
			if !bytes.HasSuffix(columns[at], token) || len(token) < 3 {
				columns[at] = append(columns[at], token...)
			}
		}
	}
	var joined []byte
	for _, at := range order {
		joined = append(append(joined, columns[at]...), ' ')
	}
	for _, message := range messages { // or they are one stream, cut anywhere
		if _, body, isRequest := bytes.Cut(message, []byte("\r\n\r\n")); !isRequest {
			joined = append(joined, message...)
		} else if !bytes.HasPrefix(body, []byte("{")) {
			joined = append(joined, body...)
		}
	}
	for _, one := range f.Find(joined) {
		found = append(found, Found{one.Mark, append([]string{"splitting"}, one.Disguise...)})
	}
	return found
}

func reversed(data []byte) []byte {
	data = slices.Clone(data)
	slices.Reverse(data)
	return data
}

func rot13(data []byte) []byte {
	data = slices.Clone(data)
	for i, b := range data {
		if code := codes[b]; code >= 1 && code <= 13 {
			data[i] += 13
		} else if code > 13 && code <= 26 {
			data[i] -= 13
		}
	}
	return data
}
