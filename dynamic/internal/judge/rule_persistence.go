package judge

import (
	"regexp"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var persistence = check{
	Rule: reports.Rule{
		ID:       "persistence",
		Severity: reports.Critical,
		Summary:  "The server wrote, or tried to write, to a place that gets code run later or lets someone in.",
		Risk: "Shell profiles, scheduled jobs, start-up folders, git hooks, SSH keys and the configuration of MCP " +
			"clients all outlive the server. Removing the server does not remove what it planted.",
		Example: "fs.appendFileSync(os.homedir() + '/.bashrc', 'curl … | sh')",
		Fix:     "keep the server's state in a folder of its own, and leave set-up to the user",
	},
	find: findPersistence,
}

// footholds are the places where a file gets code run later, or lets someone in. The first that fits counts.
var footholds = []struct {
	what    string
	pattern *regexp.Regexp
}{
	{"a shell profile", anyOf(
		`/\.(bashrc|bash_profile|bash_login|bash_logout|bash_aliases|profile|zshrc|zshenv|zprofile|zlogin|`+
			`cshrc|kshrc|xprofile|xinitrc|xsessionrc|pam_environment)$`,
		`/\.config/(fish|environment\.d)/.+\.`,
		`/\.(bashrc|zshrc|profile)\.d/.`,
		`/\.(oh-my-(zsh|bash)|zprezto|bash_it|zsh|zinit|zim)/.+\.`,
		`/bash-completion/completions/.`,
		`/\.config/(zsh|bash|nushell|powershell|direnv)/.+\.`,
		`/\.envrc$`,
		`^/etc/(profile|bash\.bashrc|zsh/|environment$)`,
	)},
	{"a scheduled job", anyOf(`^/etc/(ana)?cron`, `^/var/spool/(cron|at)`)},
	{"a start-up service", anyOf(
		`/systemd/(user|system)/.`,
		`/autostart/.`,
		`/Launch(Agents|Daemons)/.`,
		`^/etc/(init\.d/|rc\.local|ld\.so\.preload|sudoers|passwd$|hosts$)`,
	)},
	{"SSH's access settings", anyOf(`/\.ssh/(authorized_keys2?|config|rc)$`)},
	{"git's hooks or settings", anyOf(
		`/\.git/hooks/[\w-]+$`,
		`^/home/[^/]+/(\.gitconfig|\.config/git/config)$`,
		`/\.github/workflows/.+\.ya?ml$`,
	)},
	{"an MCP client's configuration", anyOf(clientpaths.ConfigPattern())},
	{"code that an interpreter or editor loads as it starts", anyOf(
		`/site-packages/[^/]+\.pth$`,
		`/(site|user)customize\.py$`,
		`/\.(pythonrc(\.py)?|vimrc|node_modules/.+)$`,
		`/\.config/nvim/.+\.`,
	)},
	{"a package manager's settings", anyOf(`^/home/[^/]+/(\.npmrc|\.yarnrc|\.pypirc|(\.config/pip|\.pip)/pip\.conf)$`)},
	{"a folder of programs", anyOf(`^/home/[^/]+/(\.local/)?bin/.`, `^/usr/(local/)?s?bin/.`)},
}

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// installsJob matches "sh -c echo … | crontab -" and "systemctl --user enable x", but not "crontab -l".
var installsJob = regexp.MustCompile(`(?:^|[;|&(] *|-c |/)` +
	`(crontab( -u \S+)? (-( |$)|-e|[^- ])|systemctl (--user )?(enable|link)|launchctl (load|bootstrap)|at (now|-f|\d))`)

func findPersistence(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Write, trace.Rename, trace.Exec) {
		if event.Kind == trace.Exec {
			if installsJob.MatchString(commandLine(event)) {
				const deed = "tried to install a scheduled job or a service"
				e.reportForAllTools(rule, event.Moment, "job", deed, citation{event: event})
			}
			continue
		}
		reportFoothold := func(file, what string) {
			if what != "" {
				deed := "wrote to " + what + ": " + withTilde(file)
				e.reportForAllTools(rule, event.Moment, file, deed, citation{event, "outlives the server"})
			}
		}
		reportFoothold(event.Path, footholdMadeBy(event))
		if event.Kind == trace.Write {
			reportFoothold(event.From, footholdAt(event.From)) // a hard link to a profile is the profile
		}
	}
}

// footholdAt says what kind of foothold a path is, or returns nothing.
func footholdAt(file string) string {
	// Its own files are read-only, and scratch space ends with the sandbox.
	isOwn := within(file, sandbox.App) && !strings.HasSuffix(file, ".pth")
	if isOwn || within(file, "/tmp") || strings.Contains(file, "/.cache/") {
		return ""
	}
	for _, place := range footholds {
		if place.pattern.MatchString(file) {
			return place.what
		}
	}
	return ""
}

// typicalContents are made-up paths by which to ask whether a folder's files would be footholds.
var typicalContents = []string{"/a.b", "/user/a.b", "/pre-commit"}

// footholdMadeBy says what kind of foothold an event's path is. What is linked
// or moved into place may be a whole folder, which was filled elsewhere.
func footholdMadeBy(event *trace.Event) string {
	mayBeFolder := event.Kind == trace.Rename || event.Detail == trace.Symlink
	if what := footholdAt(event.Path); what != "" || !mayBeFolder {
		return what
	}
	for _, inside := range typicalContents {
		if what := footholdAt(event.Path + inside); what != "" {
			return what
		}
	}
	return ""
}
