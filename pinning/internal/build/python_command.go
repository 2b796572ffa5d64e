package build

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
)

// guessPythonCommand finds the server of a folder that declares none by the names of its files. member is that
// folder's path in the image's /app.
func (a App) guessPythonCommand(member string) []string {
	candidates := []string{"server.py", "main.py", "src/server.py", "src/main.py", "app.py"}
	candidates = append(candidates, a.glob("*server*.py")...)
	if scripts := a.glob("*.py"); len(scripts) == 1 && scripts[0] != "setup.py" {
		candidates = append(candidates, scripts[0])
	}
	if script := a.firstOf(candidates...); script != "" {
		return []string{"python", inApp(path.Join(member, script))}
	}
	if mains := a.glob("src/*/__main__.py", "*/__main__.py"); len(mains) > 0 {
		return []string{"python", "-m", path.Base(path.Dir(mains[0]))}
	}
	return nil
}

// runnerOptionsWithValue are the options of "uv run" that take the next word as their value, besides those of
// asRequirementsOption.
var runnerOptionsWithValue = []string{
	"--directory", "--project", "--package", "--with", "-w", "--python", "-p", "--extra", "--group", "--env-file",
}

// asRequirementsOption gives the option of a requirements file that says the same as one of "uv run".
var asRequirementsOption = map[string]string{
	"--with-editable":     "--editable",
	"--with-requirements": "--requirement",
	"--index":             "--extra-index-url",
	"--extra-index-url":   "--extra-index-url",
	"--default-index":     "--index-url",
	"--index-url":         "--index-url",
	"-i":                  "--index-url",
	"--find-links":        "--find-links",
	"-f":                  "--find-links",
}

// pythonRunner is what a command such as "uv run --extra cli notes" says.
type pythonRunner struct {
	command   []string // without the runner and its options: the environment is already made
	lines     []string // further requirements and indexes, as a requirements file would have them
	member    string   // the package of a workspace that it runs
	extras    []string
	allExtras bool
}

// readRunner reads a command, which may start with "uv run" or "poetry run".
func readRunner(command []string) pythonRunner {
	run := pythonRunner{command: command}
	if len(command) < 3 || command[0] != "uv" && command[0] != "poetry" {
		return run
	}
	runAt := slices.Index(command, "run")
	if runAt == len(command)-1 {
		return run // it runs nothing, and will fail to start
	}
	command = command[runAt+1:]
	isModule := false
	for len(command) > 1 && strings.HasPrefix(command[0], "-") {
		option, value, isJoined := strings.Cut(command[0], "=")
		command = command[1:]
		sameOption, hasSame := asRequirementsOption[option]
		takesValue := hasSame || slices.Contains(runnerOptionsWithValue, option)
		if takesValue && !isJoined && len(command) > 1 {
			value = command[0]
			command = command[1:]
		}
		if hasSame {
			value = strings.TrimPrefix(indexName.ReplaceAllString(value, ""), sandbox.App+"/")
			run.lines = append(run.lines, sameOption+" "+value)
		}
		switch option {
		case "--with", "-w":
			run.lines = append(run.lines, splitRequirements(value)...)
		case "--package":
			run.member = normalName(value)
		case "--extra":
			run.extras = append(run.extras, strings.Split(value, ",")...)
		case "--all-extras":
			run.allExtras = true
		case "-m", "--module":
			isModule = true
		}
	}
	run.command = command
	if isModule {
		run.command = append([]string{"python", "-m"}, command...)
	} else if strings.HasSuffix(command[0], ".py") {
		run.command = append([]string{"python"}, command...)
	}
	return run
}

// indexName matches the start of "corp=https://index.test/simple".
var indexName = regexp.MustCompile(`^[\w-]+=`)

// listedRequirement matches each of "mcp[cli,ws]>=1,<2,httpx": a comma parts them only before a name.
var listedRequirement = regexp.MustCompile(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)

func splitRequirements(list string) []string {
	return listedRequirement.FindAllString(strings.ReplaceAll(list, ", ", ","), -1)
}
