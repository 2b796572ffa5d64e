package dockerfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var rewriter = Rewriter{
	ImageID: func(reference string) (string, error) {
		if reference == "absent" {
			return "", errors.New("not found")
		}
		return "id-of-" + reference, nil
	},
	Preamble: []string{"ARG P=1"},
}

func TestImagesAreNamedByIDAndCacheFlagsGo(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"one stage": {"FROM node:22\nRUN a \\\n && b\n", "FROM id-of-node:22|ARG P=1|RUN a  && b"},
		"as saved on Windows": {
			"# syntax=docker/dockerfile:1\r\nfrom scratch\r\n\r\nCOPY a b\r\n", "FROM scratch|ARG P=1|COPY a b",
		},
		"an argument": {
			"ARG V=\"22\"\nFROM --platform=$BUILDPLATFORM node:${V}-$TARGETOS",
			`ARG V="22"|FROM id-of-node:22-linux|ARG P=1`,
		},
		"stages": {
			"FROM go AS Build\nFROM build\nCOPY --from=Build --chown=1 /a /b\nCOPY --from=0 /a /b",
			"FROM id-of-go AS build|ARG P=1|FROM build|ARG P=1|COPY --from=build --chown=1 /a /b|COPY --from=0 /a /b",
		},
		"a copy from an image": {
			"FROM scratch\nCOPY --link --from=tools.test/uv /uv /bin/",
			"FROM scratch|ARG P=1|COPY --from=id-of-tools.test/uv /uv /bin/",
		},
		"a cache": {
			"FROM scratch\nRUN --mount=type=cache,target=/root/.npm npm ci --omit=dev",
			"FROM scratch|ARG P=1|RUN npm ci --omit=dev",
		},
	} {
		got, err := rewriter.Rewrite(c.text)
		if want := strings.ReplaceAll(c.want, "|", "\n") + "\n"; err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestWhatTheDaemonWouldFetchOrMisreadIsRefused(t *testing.T) {
	doubling := "ARG A=aaaaaaaa\n" + strings.Repeat("ARG A=$A$A\n", 40)
	for text, want := range map[string]string{
		"FROM scratch\nADD https://files.test/a /a":          "line 2: ADD may name only files",
		"FROM scratch\nadd [\"http\\u003a//a.test\", \"/\"]": "ADD may name only files",
		"FROM scratch\nADD $URL /a":                          "ADD may name only files",
		"FROM scratch\nONBUILD ADD a b":                      "ONBUILD is not taken",
		"FROM scratch\nRUN --network=host a":                 "--network=host needs BuildKit",
		"FROM scratch\nRUN --mount=type=secret,id=a b":       "needs BuildKit",
		"FROM scratch\nCOPY --from=\"a\" b c":                "not plain words",
		"FROM scratch\nRUN <<END\na\nEND":                    "here-document",
		"FROM scratch\nADD a \\\\\nLABEL a=b":                "ends in a backslash",
		"# escape=`\nFROM scratch":                           "escape character",
		"FROM absent":                                        "the image absent: not found",
		"FROM a b":                                           "FROM takes an image",
		"RUN a":                                              "no FROM",
		doubling:                                             "longer than",
	} {
		if _, err := rewriter.Rewrite(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func folderWith(t *testing.T, files map[string]string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = root.Close() })
	for name, text := range files {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := root.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestIgnoredFilesAreRemoved(t *testing.T) {
	root := folderWith(t, map[string]string{
		".dockerignore": "\ufeffdocs\r\n!docs/kept\r\n**/*.log\r\n",
		"docs/gone":     "", "docs/kept": "", "src/a.log": "", "src/a.js": "",
	})
	if err := RemoveIgnored(root); err != nil {
		t.Fatal(err)
	}
	for name, isKept := range map[string]bool{"docs/gone": false, "docs/kept": true, "src/a.log": false,
		"src/a.js": true} {
		if _, err := root.Stat(name); (err == nil) != isKept {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARegistryOfItsOwnIsRefused(t *testing.T) {
	for _, c := range []struct {
		dockerfile, file, text string
		isRefused              bool
	}{
		{"RUN npm config set registry https://npm.test", "a", "", true},
		{"RUN pip install -i https://pypi.test/simple a", "a", "", true},
		{"ENV GOPRIVATE=corp.test", "a", "", true},
		{"", "app/.npmrc", "@corp:registry=https://npm.test", true},
		{"", "requirements-dev.txt", "--extra-index-url https://pypi.test", true},
		{"", "pyproject.toml", "[[tool.uv.index]]", true},
		{"FROM registry.test/node\nRUN npm ci", ".npmrc", "# registry=https://npm.test", false},
		{"", "README.md", "registry=https://npm.test", false},
	} {
		err := CheckRegistries(c.dockerfile, folderWith(t, map[string]string{c.file: c.text}))
		if (err != nil) != c.isRefused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
