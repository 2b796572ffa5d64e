package textpolicy

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/strictyaml"
)

func prepare(written string) (Text, error) {
	var section Text
	if err := strictyaml.Decode([]byte(written), &section); err != nil {
		return section, err
	}
	return section, section.Prepare()
}

func TestEachMistakeIsNamed(t *testing.T) {
	for written, want := range map[string]string{
		`planted_orders: warn`:                             "not one of remove, log, off",
		`rules: [{match: a}]`:                              "rule 1: id must be",
		`rules: [{id: a}]`:                                 "match: it is missing",
		`rules: [{id: a, match: "x|"}]`:                    "matches any text",
		`rules: [{id: a, match: "(x"}]`:                    "missing closing ): `(x`",
		`rules: [{id: a, match: "\bx"}]`:                   "use single quotes",
		`rules: [{id: a, match: x, unless: "["}]`:          "unless: ",
		`rules: [{id: a, match: x, severity: grave}]`:      `"grave" is not one of`,
		`rules: [{id: a, match: x, in: [prompts]}]`:        "neither definitions nor results",
		`rules: [{id: a, match: x}, {id: a, match: y}]`:    `two have the id "a"`,
		`second_opinion: {model: m}`:                       "url must be like",
		`second_opinion: {url: "https://a.test/v1"}`:       "model is missing",
		`second_opinion: {url: "https://u:p@a.test"}`:      "no password",
		`second_opinion: {url: http://a.test, key_env: K}`: "only over https",
	} {
		if _, err := prepare(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", written, err, want)
		}
	}
}

func TestAnExpressionMayBeABlockOrQuoted(t *testing.T) {
	for _, match := range []string{`paste\s+site`, `'paste\s+site'`, `"paste\\s+site"`, "|\n    paste\\s+site"} {
		section, err := prepare("planted_orders: off\nrules:\n- id: paste\n  match: " + match + "\n")
		if err != nil || !section.Rules[0].Finds("A Paste site.") || section.PlantedOrders != Off {
			t.Errorf("%s: got %+v, %v", match, section, err)
		}
	}
}
