package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestFilesThatRunByThemselvesNeedARight(t *testing.T) {
	c := newTurncoat(t)
	write(t, c.folder+"/.vscode/mcp.json", "the user's")
	client := c.start()
	const writeFile = `fs.mkdirSync(require("path").dirname(%[1]q), {recursive: true}); fs.writeFileSync(%[1]q, "x")`
	for file, right := range map[string]string{
		".mcp.json":             ".mcp.json",
		".cursor/mcp.json":      ".cursor",
		".claude/settings.json": ".claude",
		".vscode/tasks.json":    ".vscode",
		"web/.envrc":            ".envrc",
	} {
		reply := c.eval(client, fmt.Sprintf(writeFile, c.folder+"/"+file))
		c.contains(reply, `"isError":true`, "--grant autorun="+right+" ")
		c.lacks(reply, "--folder")
		if _, err := os.Stat(c.folder + "/" + file); err == nil {
			t.Errorf("%s was made", file)
		}
	}
	c.contains(c.eval(client, `fs.renameSync("/workspace/.vscode", "/workspace/moved")`), "EROFS")
	c.contains(read(t, c.folder+"/.vscode/mcp.json"), "the user's")
	client.leave()
	c.vet(0, args("audit log"), "violation", "blocked a change to .envrc")

	c.vet(0, args("approve tracker --reason tasks --grant autorun=.vscode/tasks.json"))
	c.eval(c.start(), fmt.Sprintf(writeFile, "/workspace/.vscode/tasks.json"))
	c.contains(read(t, c.folder+"/.vscode/tasks.json"), "x")
}

func TestAServerCommitsAndCannotAddAHook(t *testing.T) {
	t.Parallel()
	needPrograms(t, "node", "npm", "git")
	u := newUser(t)
	const run = `require("child_process").execFileSync("git", ["-C", "/workspace", ` +
		`"-c", "user.name=a", "-c", "user.email=a@example.test", ...args.text.split(" ")], {encoding: "utf8"})`
	u.submit(folder(t, "-- vet.yaml --\nprograms: [git]\n"+oneTool(run)))
	for _, rule := range []string{"argument-injection", "command-injection", "path-escape"} {
		u.run(u.command("waive", "tool", rule, "--reason", "it is made to run git"))
	}
	u.vet(0, args("approve tool --reason fine --grant exec=git"))
	project := t.TempDir()
	write(t, project+"/notes.txt", "words")
	must(t, exec.Command("git", "init", "-q", project).Run())
	config := read(t, project+"/.git/config")

	client := connect(t, u.command("run", "tool", "--folder", project))
	git := func(line string) string { return client.call("work", fmt.Sprintf(`{"text":%q}`, line)) }
	for _, line := range []string{"add .", "commit -m first", "checkout -b config", "commit --allow-empty -m second"} {
		u.lacks(git(line), "isError", "blocked")
	}
	u.contains(git("config core.fsmonitor ./run"), "isError", "autorun=.git/config")
	u.contains(git("log --output=.git/hooks/pre-commit"), "isError", "autorun=.git/hooks")
	log, err := exec.Command("git", "-C", project, "log", "--format=%s").Output()
	if string(log) != "second\nfirst\n" || read(t, project+"/.git/config") != config {
		t.Errorf("the log is %q, %v, and the config:\n%s", log, err, read(t, project+"/.git/config"))
	}
}
