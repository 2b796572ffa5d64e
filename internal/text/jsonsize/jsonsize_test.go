package jsonsize

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	const (
		deep = "it nests more than 2 deep"
		many = "it has more than 6 values"
		fits = "<nil>"
	)
	for text, want := range map[string]string{
		`[[1]]`:           fits,
		`[[{}]]`:          deep,
		`[[],[],1]`:       fits,
		`[{},{},{},{}]`:   many,
		`[["[[,,,,,,"]]`:  fits,
		`[["\"[["]]`:      fits,
		`[["\\",[`:        deep,
		`[1,2,3,4,5,6,7]`: many,
	} {
		if got := fmt.Sprint(Limits{Depth: 2, Values: 6}.Check([]byte(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestOutline(t *testing.T) {
	deep := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for text, want := range map[string]string{
		`{"result":` + deep + `,"id":7}`:       `{"result":{},"id":7}`,
		`{"id":"a}","result":{"n":NaN}} after`: `{"id":"a}","result":{}}`,
		`{"id":7,"result":{"text":"cut`:        `{"id":7,"result":{}}`,
		`{` + strings.Repeat(`"a":1,`, 1000):   `{` + strings.Repeat(`"a":1,`, 99) + `"a":1}`,
		`a banner`:                             ``,
	} {
		if got := string(Outline([]byte(text))); got != want {
			t.Errorf("%.40s: got %.80s", text, got)
		}
	}
}
