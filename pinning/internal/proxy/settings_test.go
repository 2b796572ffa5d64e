package proxy

import (
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestNpmSettings(t *testing.T) {
	home := pintest.CleanHost(t, pintest.Files{
		"global": "registry=https://global.test/\ncafile=/global.pem\n",
		".npmrc": "registry=https://user.test/\nhttps-proxy=http://user.test\n" +
			"//user.test/:_authToken=${MIRROR_TOKEN}#1\n",
	})
	t.Setenv("MIRROR_TOKEN", "abc")
	t.Setenv("npm_config_globalconfig", home+"/global")
	t.Setenv("NPM_CONFIG_HTTPS_PROXY", "http://variable.test")
	t.Setenv("npm_config_//Other.test/:_authToken", "def")
	settings := npmSettings()
	want := map[string]string{
		"cafile":                   "/global.pem",
		"registry":                 "https://user.test/",
		"https-proxy":              "http://variable.test",
		"//user.test/:_authToken":  "abc#1",
		"//Other.test/:_authToken": "def",
	}
	for key, value := range want {
		pintest.Equal(t, key, settings[key], value)
	}
}

func TestPipSettings(t *testing.T) {
	pintest.CleanHost(t, pintest.Files{
		".pip/pip.conf": "[global]\ncert = /old.pem\nproxy = http://file.test\n",
		".config/pip/pip.conf": "[global]\ncert = /new.pem\nindex-url = https://global.test\n" +
			"extra-index-url =\n  https://a.test\n  https://b.test\n" +
			"[install]\nindex_url = https://install.test\n",
	})
	t.Setenv("PIP_PROXY", "http://variable.test")
	t.Setenv("UV_INDEX_URL", "https://uv.test")
	pintest.Equal(t, "settings", readPipSettings(), pipSettings{
		index:        "https://install.test",
		extraIndexes: []string{"https://a.test", "https://b.test"},
		proxy:        "http://variable.test",
		caFile:       "/new.pem",
	})
}

func TestParseNetrc(t *testing.T) {
	const text = "machine a.test login ann password pw\n" +
		"machine b.test\n  login bob\n  account x\n  password machine\n" +
		"default login anyone password everywhere\n"
	pintest.Equal(t, "logins", parseNetrc(text), map[string]string{
		"//a.test/": basicAuth("ann", "pw"),
		"//b.test/": basicAuth("bob", "machine"),
	})
}
