package surface

import "testing"

const listed = `{"instructions": "Be brief.", ` +
	`"tools": [{"name": "a", "annotations": {"readOnlyHint": true}, "x-vendor": 1.0}, {"name": "b"}], "prompts": []}`

// Approvals hold this digest, so a release that changed it would make every one look like a rug pull.
func TestTheRecipeIsFixed(t *testing.T) {
	const want = "sha256:20663f218ebe7a3a5ab6b1e550ae488aa1af4e451390da33a26a48acf607f9d6"
	if got := Digest([]byte(listed)); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}

func TestOnlyMeaningChangesTheDigest(t *testing.T) {
	for other, same := range map[string]bool{
		`{"tools":[{"name":"b"},{"x-vendor":1.0,"name":"\u0061","annotations":{"readOnlyHint":true}}],` +
			`"instructions":"Be brief."}`: true,
		`{"tools":[{"name":"b"},{"x-vendor":2.0,"name":"a","annotations":{"readOnlyHint":true}}],` +
			`"instructions":"Be brief."}`: false,
		`{"tools":[{"name":"b"},{"x-vendor":1.0,"name":"a","annotations":{"readOnlyHint":false}}],` +
			`"instructions":"Be brief."}`: false,
		`{"tools":[{"name":"b"},{"x-vendor":1.0,"name":"a","annotations":{"readOnlyHint":true}}],` +
			`"instructions":"Be\u200b brief."}`: false,
	} {
		if got := Digest([]byte(other)) == Digest([]byte(listed)); got != same {
			t.Errorf("same digest: %v, for %s", got, other)
		}
	}
}
