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
	Extras        string   // of a Python package, as in [cli,pdf]
	Args          []string // the server's own
	// IsSeveral is set if vet runs several servers as one, each only if it is approved. There is then no Name.
	IsSeveral bool
}

// runner is a program that starts a server, after fetching it if it has a kind. Its lists are separated by spaces.
type runner struct {
	kind       string
	command    string
	nameFlags  string // the flags whose value is the package
	valueFlags string // the other flags that take a value
}

const (
	uvValueFlags = "--python -p --with --index --index-url --extra-index-url --directory --project --env-file " +
		"--constraint --with-requirements"
	vetValueFlags = "--registry --key --policy --format --folder --credential --set --sandbox --listen --tokens " +
		"--tls-cert --tls-key --search-above --issuer --url --audience --scope --user-claim --groups-claim " +
		"--accounts-key"
	dockerValueFlags = "-e --env -v --volume --mount -p --publish --name --network --net -w --workdir -u --user " +
		"--env-file --entrypoint --platform --pull -l --label --add-host -m --memory --cap-add --cap-drop"
)

var runners = []runner{
	{kind: "npm", command: "npx", nameFlags: "-p --package", valueFlags: "--registry --node-options"},
	{kind: "npm", command: "bunx", nameFlags: "-p --package"},
	{kind: "npm", command: "npm exec", nameFlags: "-p --package", valueFlags: "--registry"},
	{kind: "npm", command: "pnpm dlx", nameFlags: "--package"},
	{kind: "npm", command: "yarn dlx", nameFlags: "-p --package"},
	{kind: "npm", command: "bun x"},
	{kind: "pypi", command: "uvx", nameFlags: "--from", valueFlags: uvValueFlags},
	{kind: "pypi", command: "uv tool run", nameFlags: "--from", valueFlags: uvValueFlags},
	{kind: "pypi", command: "pipx run", nameFlags: "--spec", valueFlags: "--python"},
	{kind: "go", command: "go run"},
	{kind: "vet", command: "vet run", valueFlags: vetValueFlags},
	{kind: "oci", command: "docker run", valueFlags: dockerValueFlags},
	{kind: "oci", command: "podman run", valueFlags: dockerValueFlags},
	{command: "node"},
	{command: "python", nameFlags: "-m"},
	{command: "python3", nameFlags: "-m"},
	{command: "uv", valueFlags: uvValueFlags},
}

// ParseCommand reads a client's command line, and reports whether it names anything to start. It runs nothing.
func ParseCommand(line []string) (Launched, bool) {
	line = withoutWrappers(line)
	if len(line) == 0 {
		return Launched{}, false
	}
	words := append([]string{programName(line[0])}, line[1:]...)
	if words[0] == "vet" { // its flags may stand before the command too
		_, rest := runner{valueFlags: vetValueFlags}.skipFlags(words[1:])
		words = append([]string{"vet"}, rest...)
	}
	for _, r := range runners {
		command := strings.Fields(r.command)
		if len(words) > len(command) && slices.Equal(words[:len(command)], command) {
			return r.parse(words[len(command):])
		}
	}
	return Launched{Name: line[0], Args: line[1:]}, true
}

// withoutWrappers drops "cmd /c", "wsl", "env" and "NAME=VALUE" from the start of a command line.
func withoutWrappers(line []string) []string {
	for len(line) > 2 && programName(line[0]) == "cmd" && strings.EqualFold(line[1], "/c") {
		line = line[2:]
	}
	for len(line) > 1 {
		program := programName(line[0])
		if program != "env" && program != "wsl" && !strings.Contains(line[0], "=") {
			break
		}
		line = line[1:]
	}
	return line
}

var windowsSuffix = regexp.MustCompile(`(?i)\.(exe|cmd|bat)$`)

// programName returns "npx" for `C:\node\NPX.cmd` as well as for /usr/bin/npx.
func programName(word string) string {
	base := path.Base(strings.ReplaceAll(word, `\`, "/"))
	return windowsSuffix.ReplaceAllString(strings.ToLower(base), "")
}

// parse reads what follows the runner's own command.
func (r runner) parse(words []string) (Launched, bool) {
	flaggedPackage, rest := r.skipFlags(words)
	if r.kind == "vet" && (len(rest) == 0 && slices.Contains(words, "--all") || r.namesSeveral(rest)) {
		return Launched{Kind: r.kind, IsSeveral: true}, true
	}
	if len(rest) == 0 {
		return Launched{}, false
	}
	launched := r.splitVersion(cmp.Or(flaggedPackage, rest[0]))
	launched.Args = rest[1:]
	if len(launched.Args) > 0 && launched.Args[0] == "--" {
		launched.Args = launched.Args[1:]
	}
	return launched, true
}

// namesSeveral reports whether the words from the first name on have another server's too.
func (r runner) namesSeveral(words []string) bool {
	if len(words) == 0 {
		return false
	}
	first := r.splitVersion(words[0]).Name
	for len(words) > 0 && r.splitVersion(words[0]).Name == first {
		_, words = r.skipFlags(words[1:])
	}
	return len(words) > 0
}

// skipFlags returns the package that one of the runner's flags names, if any, and the words after those flags.
func (r runner) skipFlags(words []string) (flaggedPackage string, rest []string) {
	rest = words
	for len(rest) > 0 && r.isOwnWord(rest[0]) {
		flag, value, isJoined := strings.Cut(rest[0], "=")
		rest = rest[1:]
		namesPackage := slices.Contains(strings.Fields(r.nameFlags), flag)
		if namesPackage && flag == "-m" {
			break // the module comes next, and all after it is the server's
		}
		takesValue := namesPackage || slices.Contains(strings.Fields(r.valueFlags), flag)
		if takesValue && !isJoined && len(rest) > 0 {
			value = rest[0]
			rest = rest[1:]
		}
		if namesPackage {
			flaggedPackage = value
		}
	}
	return flaggedPackage, rest
}

// isOwnWord reports whether a word before the server's name is the runner's. uv takes flags on both sides of "run".
func (r runner) isOwnWord(word string) bool {
	return isFlag(word) || r.command == "uv" && word == "run"
}

// nameAndVersion matches "@scope/pkg@1.0", "pkg[extra]==1.0" and "pkg>=1". Its groups are the name, the extras,
// a version after @ or ==, and any other constraint.
var nameAndVersion = regexp.MustCompile(`^(@?[^@=<>~!]+?)(\[.*\])?(?:(?:@|==)(.*)|([<>~!].*))?$`)

func (r runner) splitVersion(spec string) Launched {
	isLocalGo := r.kind == "go" && strings.HasPrefix(spec, ".")
	if r.kind == "" || isLocalGo {
		return Launched{Name: spec}
	}
	if r.kind == "oci" && !strings.Contains(spec, "@") {
		// A colon before the last slash belongs to the registry's port.
		if colon := strings.LastIndexByte(spec, ':'); colon > strings.LastIndexByte(spec, '/') {
			return Launched{Kind: r.kind, Name: spec[:colon], Version: spec[colon+1:]}
		}
		return Launched{Kind: r.kind, Name: spec}
	}
	parts := nameAndVersion.FindStringSubmatch(spec)
	if parts == nil || isURL(spec) {
		return Launched{Kind: r.kind, Name: spec}
	}
	extras := strings.ReplaceAll(parts[2], " ", "")
	return Launched{Kind: r.kind, Name: parts[1], Extras: extras, Version: parts[3] + parts[4]}
}

var exactVersion = map[string]*regexp.Regexp{
	"npm":  regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.-]+)?$`),
	"pypi": regexp.MustCompile(`^\d[\w.!+-]*$`),
	"go":   regexp.MustCompile(`^v\d+\.\d+\.\d+|^[0-9a-f]{12,40}$`),
	"oci":  regexp.MustCompile(`^sha256:`),
}

// Floating reports whether the same command may fetch other code tomorrow.
func (l Launched) Floating() bool {
	exact, isFetched := exactVersion[l.Kind]
	return isFetched && !exact.MatchString(l.Version)
}

// NameOf returns a reference to an entry without its version or digest.
// An @ at the start belongs to a scoped name.
func NameOf(reference string) string {
	if at := strings.LastIndexByte(reference, '@'); at > 0 {
		return reference[:at]
	}
	return reference
}
