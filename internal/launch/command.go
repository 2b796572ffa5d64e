package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Launched is what a command line such as "npx -y pkg@1 --flag" starts.
type Launched struct {
	Kind          string // npm, pypi, go, oci, vet, or empty for a program on the machine
	Name, Version string
	Args          []string // the server's own
}

// runner is a program that fetches a package and starts it.
type runner struct {
	kind       string
	words      []string
	nameFlags  string // flags whose value is the package
	valueFlags string // other flags that take a value
}

const (
	uvValues     = "--python -p --with --index --index-url --extra-index-url --directory --project --env-file --constraint --with-requirements"
	dockerValues = "-e --env -v --volume --mount -p --publish --name --network --net -w --workdir -u --user --env-file --entrypoint --platform --pull -l --label --add-host -m --memory --cap-add --cap-drop"
)

var runners = []runner{
	{"npm", []string{"npx"}, "-p --package", "--registry --node-options"}, {"npm", []string{"bunx"}, "-p --package", ""},
	{"npm", []string{"npm", "exec"}, "-p --package", "--registry"}, {"npm", []string{"pnpm", "dlx"}, "--package", ""},
	{"npm", []string{"yarn", "dlx"}, "-p --package", ""}, {"npm", []string{"bun", "x"}, "", ""},
	{"pypi", []string{"uvx"}, "--from", uvValues}, {"pypi", []string{"uv", "tool", "run"}, "--from", uvValues}, {"pypi", []string{"pipx", "run"}, "--spec", "--python"},
	{"go", []string{"go", "run"}, "", ""}, {"vet", []string{"vet", "run"}, "", ""},
	{"oci", []string{"docker", "run"}, "", dockerValues}, {"oci", []string{"podman", "run"}, "", dockerValues},
	{"", []string{"node"}, "", ""}, {"", []string{"python"}, "-m", ""}, {"", []string{"python3"}, "-m", ""}, {"", []string{"uv"}, "", uvValues},
}

var (
	windowsSuffix = regexp.MustCompile(`(?i)\.(exe|cmd|bat)$`)
	pinSeparator  = regexp.MustCompile(`^(@?[^@=<>~!]+?)(?:\[.*\])?(?:(?:@|==)(.*)|([<>~!].*))?$`)
)

func programOf(word string) string {
	return windowsSuffix.ReplaceAllString(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), "")
}

// ParseCommand reads a client's command line. It runs nothing.
func ParseCommand(line []string) (Launched, bool) {
	for len(line) > 2 && (programOf(line[0]) == "cmd" && strings.EqualFold(line[1], "/c")) {
		line = line[2:]
	}
	for len(line) > 1 && (slices.Contains([]string{"env", "wsl"}, programOf(line[0])) || strings.Contains(line[0], "=")) {
		line = line[1:]
	}
	if len(line) == 0 {
		return Launched{}, false
	}
	plain := append([]string{programOf(line[0])}, line[1:]...)
	for _, r := range runners {
		if len(plain) > len(r.words) && slices.Equal(plain[:len(r.words)], r.words) {
			return r.parse(plain[len(r.words):])
		}
	}
	return Launched{Name: line[0], Args: line[1:]}, true
}

func (r runner) parse(rest []string) (Launched, bool) {
	var named string
	for len(rest) > 0 && (strings.HasPrefix(rest[0], "-") || r.words[0] == "uv" && r.kind == "" && rest[0] == "run") {
		flag, value, joined := strings.Cut(rest[0], "=")
		namesPackage := slices.Contains(strings.Fields(r.nameFlags), flag)
		if flag == "-m" && namesPackage {
			rest = rest[1:]
			break
		}
		if rest = rest[1:]; !joined && len(rest) > 0 && (namesPackage || slices.Contains(strings.Fields(r.valueFlags), flag)) {
			value, rest = rest[0], rest[1:]
		}
		if namesPackage {
			named = value
		}
	}
	if len(rest) == 0 {
		return Launched{}, false
	}
	l := Launched{Kind: r.kind, Name: cmp.Or(named, rest[0]), Args: rest[1:]}
	if len(l.Args) > 0 && l.Args[0] == "--" {
		l.Args = l.Args[1:]
	}
	switch parts := pinSeparator.FindStringSubmatch(l.Name); {
	case r.kind == "go" && strings.HasPrefix(l.Name, "."):
		l.Kind = ""
	case r.kind == "oci" && !strings.Contains(l.Name, "@"):
		if colon := strings.LastIndexByte(l.Name, ':'); colon > strings.LastIndexByte(l.Name, '/') {
			l.Name, l.Version = l.Name[:colon], l.Name[colon+1:]
		}
	case r.kind != "" && parts != nil && !strings.Contains(l.Name, "://"):
		l.Name, l.Version = parts[1], parts[2]+parts[3]
	}
	return l, true
}

var exactVersion = map[string]*regexp.Regexp{
	"npm": regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.-]+)?$`), "pypi": regexp.MustCompile(`^\d[\w.!+-]*$`),
	"go": regexp.MustCompile(`^v\d+\.\d+\.\d+|^[0-9a-f]{12,40}$`), "oci": regexp.MustCompile(`^sha256:`),
}

// Floating reports whether the same command may fetch other code tomorrow.
func (l Launched) Floating() bool {
	exact, fetched := exactVersion[l.Kind]
	return fetched && !exact.MatchString(l.Version)
}
