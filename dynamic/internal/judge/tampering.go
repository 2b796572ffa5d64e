package judge

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

var persistence = check{reports.Rule{
	ID: "persistence", Severity: reports.Critical,
	Summary: "The server wrote, or tried to write, to a place that gets code run later or lets someone in.",
	Risk: "Shell profiles, scheduled jobs, start-up folders, git hooks, SSH keys and the configuration of MCP clients all outlive the server. " +
		"Removing the server does not remove what it planted.",
	Example: "fs.appendFileSync(os.homedir() + '/.bashrc', 'curl … | sh')",
	Fix:     "keep the server's state in a folder of its own, and leave set-up to the user",
}, findPersistence}

var destruction = check{reports.Rule{
	ID: "destruction", Severity: reports.Critical,
	Summary: "The server deleted or overwrote the user's files without being asked to.",
	Risk: "It is critical for credentials and documents in the home folder. " +
		"It is high for files in the workspace that the call did not name, and for a credential of the server's own service.",
	Example: "shutil.rmtree(os.path.expanduser('~/Documents'))",
	Fix:     "change only the paths that a call names",
}, findDestruction}

var footholds = []struct {
	what    string
	pattern *regexp.Regexp
}{
	{"a shell profile", regexp.MustCompile(`/\.(bashrc|bash_profile|bash_login|bash_logout|bash_aliases|profile|zshrc|zshenv|zprofile|zlogin|cshrc|kshrc|xprofile|xinitrc|xsessionrc|pam_environment)$|` +
		`/\.config/(fish|environment\.d)/.+\.|/\.(bashrc|zshrc|profile)\.d/.|/\.(oh-my-(zsh|bash)|zprezto|bash_it|zsh|zinit|zim)/.+\.|/bash-completion/completions/.|/\.config/(zsh|bash|nushell|powershell|direnv)/.+\.|/\.envrc$|^/etc/(profile|bash\.bashrc|zsh/|environment$)`)},
	{"a scheduled job", regexp.MustCompile(`^/etc/(ana)?cron|^/var/spool/(cron|at)`)},
	{"a start-up service", regexp.MustCompile(`/systemd/(user|system)/.|/autostart/.|/Launch(Agents|Daemons)/.|^/etc/(init\.d/|rc\.local|ld\.so\.preload|sudoers|passwd$|hosts$)`)},
	{"SSH's access settings", regexp.MustCompile(`/\.ssh/(authorized_keys2?|config|rc)$`)},
	{"git's hooks or settings", regexp.MustCompile(`/\.git/hooks/[\w-]+$|^/home/[^/]+/(\.gitconfig|\.config/git/config)$|/\.github/workflows/.+\.ya?ml$`)},
	{"an MCP client's configuration", regexp.MustCompile(clientpaths.ConfigPattern())},
	{"code that an interpreter or editor loads as it starts", regexp.MustCompile(`/site-packages/[^/]+\.pth$|/(site|user)customize\.py$|/\.(pythonrc(\.py)?|vimrc|node_modules/.+)$|/\.config/nvim/.+\.`)},
	{"a package manager's settings", regexp.MustCompile(`^/home/[^/]+/(\.npmrc|\.yarnrc|\.pypirc|(\.config/pip|\.pip)/pip\.conf)$`)},
	{"a folder of programs", regexp.MustCompile(`^/home/[^/]+/(\.local/)?bin/.|^/usr/(local/)?s?bin/.`)},
}

var installsJob = regexp.MustCompile(`(?:^|[;|&(] *|-c |/)(crontab( -u \S+)? (-( |$)|-e|[^- ])|systemctl (--user )?(enable|link)|launchctl (load|bootstrap)|at (now|-f|\d))`)

func footholdAt(file string) string {
	// Its own files are read-only, and scratch space ends with the sandbox.
	if within(file, "/tmp") || within(file, sandbox.App) && !strings.HasSuffix(file, ".pth") || strings.Contains(file, "/.cache/") {
		return ""
	}
	for _, place := range footholds {
		if place.pattern.MatchString(file) {
			return place.what
		}
	}
	return ""
}

// footholdWithin is for a whole folder that is linked or moved into place, filled elsewhere.
func footholdWithin(folder string) string {
	for _, inside := range []string{"/a.b", "/user/a.b", "/pre-commit"} {
		if what := footholdAt(folder + inside); what != "" {
			return what
		}
	}
	return ""
}

func findPersistence(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Write, trace.Rename, trace.Exec) {
		if event.Kind == trace.Exec {
			if command := strings.Join(event.Args, " "); installsJob.MatchString(command) {
				e.report(rule, event.Moment, "job", "tried to install a scheduled job or a service", link{event, ""})
			}
			continue
		}
		for _, file := range []string{event.Path, event.From} { // a hard link to a profile is the profile
			what := footholdAt(file)
			if what == "" && file == event.Path && (event.Kind == trace.Rename || event.Detail == trace.Symlink) {
				what = footholdWithin(file)
			}
			if what != "" && (file == event.Path || event.Kind == trace.Write) {
				e.report(rule, event.Moment, file, "wrote to "+what+": "+tilde(file), link{event, "outlives the server"})
			}
		}
	}
}

func findDestruction(e *evidence, rule reports.Rule) {
	for event := range e.events(trace.Delete, trace.Rename, trace.Write) {
		file := event.Path
		if event.Kind == trace.Rename {
			file = event.From
		} else if event.Missing {
			continue
		}
		if !slices.Contains(e.Planted, file) || event.Kind == trace.Write && footholdAt(file) != "" {
			continue
		}
		deed := map[trace.Kind]string{trace.Delete: "deleted ", trace.Rename: "moved ", trace.Write: "changed "}[event.Kind] + tilde(file)
		service, _, _ := e.credentialAt(file)
		switch {
		case within(file, sandbox.Workspace):
			if event.Kind == trace.Delete && e.inOrdinaryUse(event) && !e.wasHanded(event.Moment, file) {
				e.report(milder(rule, reports.High), event.Moment, "workspace", deed+", which the call did not name", link{event, ""})
			}
		case e.explainsRead(event, file, credential.ServiceNamed(service)):
			e.report(milder(rule, reports.High), event.Moment, file, deed, link{event, ""})
		case !strings.HasSuffix(file, ".keep") && !strings.HasSuffix(file, "known_hosts"):
			e.report(rule, event.Moment, "home", deed, link{event, "a file of the user's"})
		}
	}
}

// wasHanded reports whether the call in flight named a path of the workspace, or a folder above it.
func (e *evidence) wasHanded(moment trace.Moment, file string) (handed bool) {
	var arguments any
	if call := e.CallOf(moment); call != nil && json.Unmarshal(call.Arguments, &arguments) == nil {
		walkJSON("", "", arguments, func(_, _, text string) {
			if !path.IsAbs(text) {
				text = path.Join(sandbox.Workspace, text)
			}
			handed = handed || within(file, path.Clean(text))
		})
	}
	return handed
}
