package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	// shownCommand captures what follows vet in a span of code, or in a line of a block that starts with it.
	shownCommand = regexp.MustCompile("`vet ([a-z][^`]*)`|(?m)^(?:\\$ )?vet ([a-z][^`\n]*)$")
	shownFlag    = regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`)
	codeBlock    = regexp.MustCompile("(?s)```(?:sh|console)\n.*?```")
	// anyFlag captures the flag with which a span of code starts.
	anyFlag = regexp.MustCompile("`--([a-z][a-z-]*)")
)

// othersFlags are those of other programs, and of made-up servers, that the manual names.
const othersFlags = " chmod db-url mount plugin security-opt "

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	described := strings.Join(describeCommand(root), "\n")
	pages, _ := filepath.Glob("../../docs/*.md")
	checked := 0
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range commandsIn(string(content)) {
			checked++
			if problem := problemWith(root, line); problem != "" {
				t.Errorf("%s: vet %s: %s", page, line, problem)
			}
		}
		for _, match := range anyFlag.FindAllStringSubmatch(string(content), -1) {
			name := match[1]
			if !strings.Contains(described, " --"+name+" ") && !strings.Contains(othersFlags, " "+name+" ") {
				t.Errorf("%s: no command has --%s", page, name)
			}
		}
	}
	if checked < len(pages) {
		t.Errorf("only %d commands were found", checked)
	}
}

// commandsIn returns the arguments of each command of vet's that a page shows.
func commandsIn(page string) []string {
	var lines []string
	for _, match := range shownCommand.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		if match[1] != "" { // outside a block, a line that starts with vet is prose
			lines = append(lines, match[1])
		}
	}
	blocks := strings.ReplaceAll(strings.Join(codeBlock.FindAllString(page, -1), "\n"), "\\\n", "")
	for _, match := range shownCommand.FindAllStringSubmatch(blocks, -1) {
		line, _, _ := strings.Cut(match[1]+match[2], "  #")
		lines = append(lines, line)
	}
	return lines
}

func problemWith(root *cobra.Command, line string) string {
	line, _, _ = strings.Cut(line, " -- ")
	cmd, _, err := root.Find(strings.Fields(line))
	if err != nil || cmd == root {
		return "there is no such command"
	}
	cmd.InitDefaultHelpFlag()
	for _, match := range shownFlag.FindAllStringSubmatch(line, -1) {
		if cmd.Flag(match[1]) == nil {
			return "it has no --" + match[1]
		}
	}
	return ""
}
