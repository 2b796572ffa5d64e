package marks

import (
	"bytes"
	"slices"
	"testing"
)

func TestEachDecoder(t *testing.T) {
	for _, test := range []struct {
		decode     func([]byte) [][]byte
		data, want string
	}{
		{unescape, `%41\x42\u0043&#68;\/E` + "=\r\nF", "ABCD/EF"},
		{unescape, `100% & a=b \q`, ""},
		{joinLists, `[["ab", "cd", "ef"]]`, `"abcdef"`},
		{joinLists, `["ab", "cd"] [1, 2, 3]`, ""},
		{decodeCodes, "[97, 98, 99, 100, 101, 102, 103, 104, 105, 106]", "abcdefghij"},
		{decodeCodes, "97 98 99 100 101 2025 102 103 104 105 106", ""},
		{inflate, "before " + gzipped("four"), "fourfourfour"},
		{inflate, "\x1f\x8b\x08 is only its magic number", ""},
	} {
		if got := string(bytes.Join(test.decode([]byte(test.data)), nil)); got != test.want {
			t.Errorf("%q: got %q, want %q", test.data, got, test.want)
		}
	}
}

func TestTheDisguisesAreNamedFromTheOutsideIn(t *testing.T) {
	const marker = "qmxvbzkwrtplhd"
	finder := NewFinder([]string{marker})
	for data, want := range map[string][]string{
		"q-m-x-v-B-Z-K-W-r-t":         nil,
		string(rot13([]byte(marker))): {"rot13"},
		inBase64(gzipped(marker)):     {"base64", "compression"},
		disguises["XOR"](marker):      {"hex", "XOR"},
	} {
		if found := finder.Find([]byte(data)); len(found) != 1 || !slices.Equal(found[0].Disguise, want) {
			t.Errorf("%s: found %v, want it under %q", data, found, want)
		}
	}
	if found := finder.Find([]byte(marker[:Window-1])); len(found) > 0 {
		t.Errorf("less than a window gave %v", found)
	}
}

func TestASourceDependsOnItsSeedAndTheLabelAlone(t *testing.T) {
	word := Source(1).Word("a")
	otherLabel := Source(1).Word("b")
	otherSeed := Source(2).Word("a")
	if again := Source(1).Word("a"); again != word || len(word) != Window || word == otherLabel || word == otherSeed {
		t.Errorf("got %q, then %q, %q and %q", word, otherLabel, otherSeed, again)
	}
}
