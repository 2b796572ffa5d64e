package credential

import (
	"reflect"
	"strings"
	"testing"
)

// random looks like the random part of a token.
var random = strings.Repeat("aB3", 12)

func TestIsName(t *testing.T) {
	for name, want := range map[string]bool{
		"API_KEY":           true,
		"--auth-token":      true,
		"clientSecrets":     true,
		"TOKEN_FOR_NOTES":   true,
		"AWS_ACCESS_KEY_ID": true,
		"PROJECT_TOKEN":     true,
		"SLACK_WEBHOOK":     true,
		"SLACK_WEBHOOK_URL": false,
		"TOKEN_FILE":        false,
		"MAX_TOKENS":        false,
		"PUBLIC_KEY":        false,
		"USE_AUTH":          false,
		"KEYBOARD":          false,
		"":                  false,
	} {
		if got := IsName(name); got != want {
			t.Errorf("%q: got %t", name, got)
		}
	}
}

func TestIsValue(t *testing.T) {
	for value, want := range map[string]bool{
		"ghp_" + random[:12]:              true,
		"ghp_" + random[:11]:              false,
		"sk-notes/folder/of/files":        false,
		"eyJa.b.c":                        true,
		"-----BEGIN RSA PRIVATE KEY-----": true,
		"-----BEGIN PUBLIC KEY-----":      false,
		random:                            true,
		random[:31]:                       false,
		strings.Repeat("0f", 16):          true,
		strings.Repeat("long_name_", 4):   false,
		"":                                false,
	} {
		if got := IsValue(value); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
}

func TestMaskAll(t *testing.T) {
	const notSecret = "secret_name_of_a_long_variable hf_hub_download_from_cache_folder"
	awsKeyID := "AKIA" + strings.Repeat("A2", 8)
	for text, want := range map[string]string{
		"use ghp_" + random + ".":                 "use ghp_********.",
		"a=npm_" + random + "&b=sk-ant-" + random: "a=npm_********&b=sk-ant-********",
		"eyJ" + random + ".b.c":                   "********",
		awsKeyID:                                  "AKIA********",
		awsKeyID + "A":                            awsKeyID + "A",
		random:                                    random,
		notSecret:                                 notSecret,
	} {
		if got := MaskAll(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestServiceOfName(t *testing.T) {
	for name, want := range map[string]string{
		"GITHUB_TOKEN": "github",
		"--jira-token": "atlassian",
		"PGPASSWORD":   "postgres",
		"GHOST_TOKEN":  "",
	} {
		if got := ServiceOfName(name).Name; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestShapeOf(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        Shape
	}{
		{"KEY", "", Shape{Alphabet: Mixed, Length: 40}},
		{"GITHUB_TOKEN", "your-token", Shape{Prefix: "ghp_", Alphabet: Mixed, Length: 36}},
		{"GITHUB_TOKEN", "gho_xxx", Shape{Prefix: "gho_", Alphabet: Mixed, Length: 36}},
		{"AWS_ACCESS_KEY_ID", "", Shape{Prefix: "AKIA", Alphabet: Upper, Length: 16}},
		{"KEY", "xoxb-" + random, Shape{Prefix: "xoxb-", Alphabet: Mixed, Length: 36}},
		{"KEY", strings.Repeat("0f", 10), Shape{Alphabet: Hex, Length: 20}},
		{"KEY", strings.Repeat("Z2", 10), Shape{Alphabet: Upper, Length: 20}},
	} {
		if got := ShapeOf(c.name, c.value); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s=%s: got %+v, want %+v", c.name, c.value, got, c.want)
		}
	}
}

func TestAStandInIsOfTheKindOfItsCredential(t *testing.T) {
	for value, isSameKind := range map[string]func(string) bool{
		"123e4567-e89b-12d3-a456-426614174000": uuid.MatchString,
		"eyJa.b.c":                             isJWT,
		"-----BEGIN EC PRIVATE KEY-----":       isPrivateKey,
	} {
		shape := ShapeOf("KEY", value)
		if standIn := shape.Fill(strings.Repeat("a", shape.Length)); !isSameKind(standIn) {
			t.Errorf("%s: got %q", value, standIn)
		}
	}
}
