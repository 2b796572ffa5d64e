package build

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"vet.invalid/vet/internal/sandbox"
)

// scriptExtension matches .js, .mjs, .cts, .tsx and their like at the end of a name.
var scriptExtension = regexp.MustCompile(`\.[mc]?[jt]sx?$`)

// nodeFolderCommand returns the command that starts a built folder in the image, which has node but no tools such
// as tsx. It returns the manifest's, which may be empty, if it finds no better.
func (b builder) nodeFolderCommand(ctx context.Context, pkg nodePackage) ([]string, error) {
	declared := b.commandInMember()
	entry := declaredEntry(pkg, b.Manifest.Command)
	if runsAsWritten(declared, entry) {
		return declared, nil
	}
	entry = b.App.firstOf(inFolder(b.Member, entryCandidates(entry)...)...)
	if entry == "" {
		return declared, nil
	}
	if isTypeScript(entry) {
		bundle, err := b.transpile(ctx, entry)
		if err != nil {
			return nil, err
		}
		entry = bundle
	}
	_, arguments := splitAtScript(launchWords(pkg, declared))
	return append(b.App.commandForEntry(entry), arguments...), nil
}

// commandInMember returns the manifest's command. In that, /app is the member's folder, which may now lie deeper.
func (j *Job) commandInMember() []string {
	command := slices.Clone(j.Manifest.Command)
	for i, word := range command {
		if file, isInApp := strings.CutPrefix(word, sandbox.App+"/"); isInApp && path.Clean(j.Member) != "." {
			command[i] = inApp(path.Join(j.Member, file))
		}
	}
	return command
}

// runsAsWritten reports whether the manifest's command, which starts the file entry, needs no rewriting.
func runsAsWritten(command []string, entry string) bool {
	if len(command) == 0 || isTypeScript(entry) {
		return false
	}
	return entry == "" || command[0] == "node" || strings.Contains(command[0], "/")
}

// declaredEntry returns the file that the manifest's command, or else the package, says to run. It need not exist.
func declaredEntry(pkg nodePackage, command []string) string {
	entry, _ := splitAtScript(launchWords(pkg, command))
	if entry == "" && len(command) == 0 {
		entry = pkg.main
	}
	if entry == "" {
		return ""
	}
	return relativeToApp(entry)
}

// launchWords returns the command as a person would type it in the folder, with "npm run NAME" spelt out.
func launchWords(pkg nodePackage, command []string) []string {
	scriptName := "start"
	switch {
	case len(command) > 1 && slices.Contains([]string{"npm", "yarn", "pnpm"}, command[0]):
		scriptName = command[len(command)-1]
	case len(command) > 0:
		return command
	case pkg.bin() != "":
		return []string{"node", pkg.bin()}
	}
	words, _ := shlex.Split(pkg.scripts[scriptName])
	return words
}

// splitAtScript finds the script and its arguments in a command such as "npx tsx src/index.ts --stdio".
func splitAtScript(words []string) (script string, arguments []string) {
	if len(words) == 2 && words[0] == "node" { // as in "node bin/cli", with no extension
		return words[1], nil
	}
	for i, word := range words {
		if scriptExtension.MatchString(word) && !strings.HasPrefix(word, "-") {
			return word, words[i+1:]
		}
	}
	return "", nil
}

// entryCandidates returns the files to look for, best first: the declared entry, its source in case it was never
// built and has no script to build it, and then the usual names.
func entryCandidates(declared string) []string {
	stems := []string{"server", "index", "main", "src/server", "src/index", "src/main", "dist/index", "build/index"}
	if declared != "" {
		source := "src/" + scriptExtension.ReplaceAllString(path.Base(declared), "")
		stems = slices.Insert(stems, 0, source)
	}
	candidates := []string{declared, declared + ".js"}
	for _, stem := range stems {
		candidates = append(candidates, stem+".js", stem+".mjs", stem+".cjs", stem+".ts", stem+".mts")
	}
	return candidates
}

func isTypeScript(file string) bool {
	return slices.Contains([]string{".ts", ".mts", ".cts", ".tsx"}, path.Ext(file))
}

// transpile turns a TypeScript entry that has no build of its own into JavaScript, and returns the new file.
func (b builder) transpile(ctx context.Context, entry string) (string, error) {
	output := scriptExtension.ReplaceAllString(entry, ".bundle.mjs")
	_, err := b.run(ctx, step{
		task:    "compile its TypeScript",
		command: []string{sandbox.Helper, "transpile", inApp(entry), inApp(output)},
		mounts:  []sandbox.Mount{b.App.mount(), {Host: b.Helper, Path: sandbox.Helper}},
	})
	return output, err
}

// commandForEntry returns the command that runs a file: with node, unless it is a binary or a script for
// another interpreter.
func (a App) commandForEntry(entry string) []string {
	if entry == "" {
		return nil
	}
	firstLine := a.firstLine(entry)
	isBinary := strings.HasPrefix(firstLine, "\x7fELF")
	namesOtherInterpreter := strings.HasPrefix(firstLine, "#!") && !strings.Contains(firstLine, "node")
	if isBinary || namesOtherInterpreter && !scriptExtension.MatchString(entry) {
		return []string{inApp(entry)}
	}
	return []string{"node", inApp(entry)}
}

// firstLine returns the start of a file's first line, or nothing if it cannot be read.
func (a App) firstLine(name string) string {
	file, err := a.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 64)
	length, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:length]), "\n")
	return line
}
