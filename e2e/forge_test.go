package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The events that start a repository's jobs, as GitHub names them.
const (
	pullRequestEvent = "pull_request"
	pushEvent        = "push"
	scheduleEvent    = "schedule"
)

// forge plays GitHub or GitLab. It reads a repository's own CI files, and runs their scripts on this machine.
type forge struct {
	*user      // whose variables every runner has
	repository string
	identities *provider
	workspace  string // that of the runner that holds the registry, which alone has vet installed
}

// job is what a forge makes of a CI file for one event.
type job struct {
	script      string
	variables   map[string]string
	isProtected bool  // it asks for the runner that holds the registry
	warnings    []int // exit statuses that do not fail it
}

// jobResult is how a job ended.
type jobResult struct {
	passed bool
	output string // with its summary
}

// trigger runs the one job that an event starts on the repository's present commit. base is the commit before.
func (f *forge) trigger(event, base string) jobResult {
	f.Helper()
	temp := f.TempDir()
	var jobs []job
	if _, err := os.Stat(f.repository + "/.gitlab-ci.yml"); err == nil {
		jobs = f.gitLabJobs(event, base, temp)
	} else {
		jobs = f.gitHubJobs(event, base, temp)
	}
	if len(jobs) != 1 {
		f.Fatalf("%s starts %d jobs", event, len(jobs))
	}
	started := jobs[0]

	cmd := exec.Command("bash", "-eo", "pipefail", "-c", started.script)
	cmd.Dir = temp + "/workspace"
	cmd.Env = f.command().Env
	cmd.Env = append(cmd.Env, "VET_HOME=")
	for name, value := range started.variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if started.isProtected {
		cmd.Dir = f.workspace
		cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	} else {
		// Another machine has nothing at the state folder's path.
		cmd.Env = append(cmd.Env, "VET_HOME="+temp+"/absent")
	}
	must(f.T, os.RemoveAll(cmd.Dir))
	inFolder(f.T, temp, "git", "clone", "--quiet", f.repository, cmd.Dir)
	write(f.T, temp+"/summary", "")
	o := f.run(cmd)
	passed := o.status == 0 || slices.Contains(started.warnings, o.status)
	return jobResult{passed: passed, output: o.stdout + o.stderr + read(f.T, temp+"/summary")}
}

// gitHubWorkflow is as much of a workflow as the shipped ones use.
type gitHubWorkflow struct {
	On          yaml.Node
	Permissions map[string]string
	Jobs        map[string]struct {
		RunsOn yaml.Node `yaml:"runs-on"`
		Steps  []struct {
			Run string
			Env map[string]string
		}
	}
}

func (w gitHubWorkflow) startsOn(event string) bool {
	isEvent := func(key *yaml.Node) bool { return key.Value == event }
	return isEvent(&w.On) || slices.ContainsFunc(w.On.Content, isEvent)
}

func (f *forge) gitHubJobs(event, base, temp string) []job {
	expressions := strings.NewReplacer(
		"${{ github.event.pull_request.base.sha }}", base,
		"${{ github.event.pull_request.head.repo.full_name != github.repository }}", "false",
		"${{ github.event.before }}", base,
		"${{ github.actor }}", "ada",
		"${{ runner.temp }}", temp,
		"${{ secrets.VET_WEBHOOK }}", "",
	)
	files, err := filepath.Glob(f.repository + "/.github/workflows/*.yml")
	must(f.T, err)
	var jobs []job
	for _, file := range files {
		var workflow gitHubWorkflow
		must(f.T, yaml.Unmarshal([]byte(read(f.T, file)), &workflow))
		if !workflow.startsOn(event) {
			continue
		}
		for _, declared := range workflow.Jobs {
			started := job{
				variables:   f.gitHubVariables(workflow, event, temp),
				isProtected: declared.RunsOn.Kind == yaml.MappingNode,
			}
			for _, step := range declared.Steps {
				started.script += step.Run + "\n"
				for name, value := range step.Env {
					started.variables[name] = expressions.Replace(value)
					f.lacks(started.variables[name], "${{")
				}
			}
			jobs = append(jobs, started)
		}
	}
	return jobs
}

// gitHubVariables returns what GitHub sets in a job. It gives an identity only if the workflow asks for one.
func (f *forge) gitHubVariables(workflow gitHubWorkflow, event, temp string) map[string]string {
	variables := map[string]string{
		"GITHUB_ACTIONS":      "true",
		"GITHUB_STEP_SUMMARY": temp + "/summary",
		"RUNNER_TEMP":         temp,
	}
	if workflow.Permissions["id-token"] != "write" {
		return variables
	}
	ref := "refs/heads/main"
	if event == pullRequestEvent {
		ref = "refs/pull/1/merge"
	}
	claims := map[string]any{"sub": "job", "repository": "corp/catalogue", "ref": ref, "event_name": event}
	variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = f.identities.tokenEndpoint(f.T, claims)
	return variables
}

// gitLabJob is as much of a job as the shipped ones use.
type gitLabJob struct {
	Extends      yaml.Node
	Variables    map[string]string
	IDTokens     map[string]struct{ Aud string } `yaml:"id_tokens"`
	Tags         []string
	Rules        []struct{ If, When string }
	Script       []string
	AllowFailure struct {
		ExitCodes []int `yaml:"exit_codes"`
	} `yaml:"allow_failure"`
}

func (f *forge) gitLabJobs(event, base, temp string) []job {
	var top struct {
		Include   []struct{ Local string }
		Variables map[string]string
	}
	must(f.T, yaml.Unmarshal([]byte(read(f.T, f.repository+"/.gitlab-ci.yml")), &top))
	var declared map[string]gitLabJob
	must(f.T, yaml.Unmarshal([]byte(read(f.T, f.repository+"/"+top.Include[0].Local)), &declared))

	variables := f.gitLabVariables(event, base, temp)
	maps.Copy(variables, top.Variables)
	var jobs []job
	for _, one := range declared {
		if !f.rulesAdmit(one, variables) {
			continue
		}
		started := job{
			script:      strings.Join(one.Script, "\n"),
			variables:   maps.Clone(variables),
			isProtected: len(one.Tags) > 0,
			warnings:    one.AllowFailure.ExitCodes,
		}
		for _, parent := range append(one.Extends.Content, &one.Extends) {
			f.inherit(started.variables, declared[parent.Value])
		}
		jobs = append(jobs, started)
	}
	return jobs
}

func (f *forge) gitLabVariables(event, base, temp string) map[string]string {
	variables := map[string]string{"CI_DEFAULT_BRANCH": "main", "CI_PROJECT_DIR": temp, "GITLAB_USER_LOGIN": "ada"}
	if event == pullRequestEvent {
		variables["CI_PIPELINE_SOURCE"] = "merge_request_event"
		variables["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] = "main"
		return variables
	}
	variables["CI_PIPELINE_SOURCE"] = event
	variables["CI_COMMIT_BRANCH"] = "main"
	variables["CI_COMMIT_BEFORE_SHA"] = base
	return variables
}

// inherit adds to a job's variables those of a job that it extends, and that job's tokens.
func (f *forge) inherit(variables map[string]string, parent gitLabJob) {
	for name, value := range parent.Variables {
		variables[name] = expand(value, variables)
	}
	for name, token := range parent.IDTokens {
		claims := map[string]any{
			"sub":             "job",
			"aud":             expand(token.Aud, variables),
			"project_path":    "corp/catalogue",
			"pipeline_source": variables["CI_PIPELINE_SOURCE"],
			"ref_type":        "branch",
			"ref":             "request",
			"ref_protected":   "false",
		}
		if variables["CI_COMMIT_BRANCH"] == "main" {
			claims["ref"] = "main"
			claims["ref_protected"] = "true"
		}
		variables[name] = f.identities.token(claims)
	}
}

// rulesAdmit reports whether the first of a job's rules that holds lets it run.
func (f *forge) rulesAdmit(one gitLabJob, variables map[string]string) bool {
	fails := func(comparison string) bool { return !f.holds(comparison, variables) }
	for _, rule := range one.Rules {
		if !slices.ContainsFunc(strings.Split(rule.If, " && "), fails) {
			return rule.When != "never"
		}
	}
	return false
}

// holds evaluates a comparison such as $A == "b", or $A =~ /^b/.
func (f *forge) holds(comparison string, variables map[string]string) bool {
	if left, pattern, found := strings.Cut(comparison, " =~ "); found {
		return regexp.MustCompile(strings.Trim(pattern, "/")).MatchString(expand(left, variables))
	}
	left, right, found := strings.Cut(comparison, " == ")
	if !found {
		f.Fatalf("the forge cannot evaluate %q", comparison)
	}
	return expand(left, variables) == strings.Trim(expand(right, variables), `"`)
}

func expand(text string, variables map[string]string) string {
	return os.Expand(text, func(name string) string { return variables[name] })
}
