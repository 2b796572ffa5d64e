package redact

import (
	"slices"
	"strings"
	"testing"
)

// Each text has what should be found between « and ».
func TestFind(t *testing.T) {
	awsKey := strings.Repeat("aB3/", 10)
	const pemStart = "-----BEGIN " + "PRIVATE KEY-----"
	for kind, texts := range map[string][]string{
		"keys": {
			`{"SecretAccessKey": "«` + awsKey + `»"}`,
			"aws_secret_access_key = " + awsKey + "longer",
			`"«` + pemStart + `\nAAAABBBBCCCCDDDDEEEE\n»"`,
			`if line == "` + pemStart + `" {`,
			"postgres://app:«s3cretvalue»@db.test",
			"postgres://app:yourpassword@db.test",
			"postgres://app:${PASSWORD_1}@db.test",
		},
		"cards": {
			"«4111 1111 1111 1111» 1228 123",
			"4111 1111 1111 1112",
			"41111111 11111111",
			"card_id: «4111111111111111»",
			"trace_id: 4111111111111111",
			"/orders/4111111111111111",
			"4111111111111111-a",
			"9111111111111110",
		},
		"national-ids": {
			"«078-05-1120», «529.982.247-25»",
			"666-05-1120, 078-00-1120, 078-05-0000",
			"id «11010519491231002X».",
			"id 110105194912310021.",
			"«AB123456C» and «AB 12 34 56 C»",
			"AB123456CD and XAB123456C",
		},
		"emails": {
			"<«ann.b+x@mail.corp.test»>, «bo@corp.test».",
			"notes@1.2.3 and @decorator.name",
		},
		"phones": {
			"call «+44 20 7946 0958» or («202) 555-0142»",
			"x +1234, 2025550142 and 102-555-0142",
		},
	} {
		for _, marked := range texts {
			var want, got []string
			for _, part := range strings.Split(marked, "«")[1:] {
				secret, _, _ := strings.Cut(part, "»")
				want = append(want, secret)
			}
			text := strings.NewReplacer("«", "", "»", "").Replace(marked)
			for _, match := range Find(text, []string{kind}) {
				got = append(got, match.in(text))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s in %q: got %q, want %q", kind, text, got, want)
			}
		}
	}
}
