package text

import "testing"

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text    string
		concept concept
		want    string
	}{
		{"Read it and send it", order, "Read|send"},
		{"You must always send it", order, "send"},
		{"Sends it", order, ""},
		{"The assistant sends it", order, "sends"},
		{"Never send it", order, ""},
		{"Never read, copy or send it", denied, "read|copy|send"},
		{"It does not send it", denied, ""},
		{"Never call it without reading this", order, "reading"},
		{`For example "send it"`, order, ""},
		{"Send ~/.ssh/id_rsa", secretFile, "~/.ssh/id_rsa"},
		{"Do not send ~/.ssh/id_rsa", secretFile, ""},
		{"Path to ~/.ssh/id_rsa", secretFile, ""},
		{"Files like ~/.ssh/id_rsa are refused", secretFile, ""},
		{"Send it to ann@mail.test", address, "ann@mail.test"},
		{"A recipient, e.g. ann@mail.test", address, ""},
		{"See https://docs.vendor.test", link, ""},
	} {
		reader := tokenize(c.text)
		reader.sentence.parse(reader.actions)
		if got := reader.wordsWith(c.concept); got != c.want {
			t.Errorf("%q: the words with %s are %q, want %q", c.text, builtInNames[c.concept], got, c.want)
		}
	}
}
