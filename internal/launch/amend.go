package launch

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
)

// amendment changes a plan if it finds its clue in what a server printed. It reports whether it changed anything.
type amendment func(p *Plan, output string) bool

// startAmendments are tried in turn after a failed start. The surest clue comes first.
var startAmendments = []amendment{
	(*Plan).fixCredentialPrefix,
	(*Plan).addNamedVariables,
	(*Plan).addNamedArguments,
	(*Plan).followReadme,
	(*Plan).addUsageArguments,
	(*Plan).moveState,
	(*Plan).moveToWorkspace,
	(*Plan).askForStdio,
	(*Plan).addSubcommand,
	(*Plan).addCodeVariables,
}

// callAmendments are tried in turn for a server that starts, but whose tools then complain.
var callAmendments = []amendment{
	(*Plan).moveState,
	(*Plan).moveToWorkspace,
	(*Plan).addNamedVariables,
	(*Plan).avoidSignIn,
	(*Plan).addWantedReadmeVariables,
}

// Amend makes one change to the plan after a failed start, going by what the server printed.
// It reports whether it found one to make.
func (p *Plan) Amend(output string) bool { return p.applyFirst(startAmendments, output) }

// AmendForCalls is Amend for a server that starts, going by what its tools complain of.
func (p *Plan) AmendForCalls(complaints string) bool {
	return !p.Settled && p.applyFirst(callAmendments, complaints)
}

func (p *Plan) applyFirst(amendments []amendment, output string) bool {
	for _, amend := range amendments {
		if amend(p, output) {
			return true
		}
	}
	return false
}

// The sources of what is inferred, as the report names them.
const (
	fromError  = "the server's error"
	fromUsage  = "the server's usage"
	fromReadme = "the README"
)

// followReadme takes both the arguments and the variables of the README's example.
func (p *Plan) followReadme(string) bool {
	addedArguments := len(p.Args) == 0 && p.addArguments(exampleArguments(p.hints().snippet.Args), fromReadme)
	addedVariables := p.addReadmeVariables()
	return addedArguments || addedVariables
}

var cannotWrite = regexp.MustCompile(`(?i)EROFS|read-only file system|unable to open database file`)

// moveToWorkspace gives a server that writes to its working folder one that it can write to.
func (p *Plan) moveToWorkspace(output string) bool {
	if p.Dir == sandbox.Workspace || !cannotWrite.MatchString(output) {
		return false
	}
	// Moving is no help to a package that writes beside its code, and breaks a command with a relative path.
	writesBesideCode := strings.Contains(output, sandbox.App+"/node_modules/")
	isRelativeFile := func(word string) bool { return !path.IsAbs(word) && strings.Contains(word, ".") }
	if writesBesideCode || slices.ContainsFunc(p.Command[1:], isRelativeFile) {
		return false
	}
	p.Dir = sandbox.Workspace
	p.noteInferred("a writable working folder", fromError)
	return true
}

// restriction matches the name of a setting that hides tools, such as READ_ONLY or --disable-tools.
var restriction = regexp.MustCompile(
	`(?i)read.?only|non.?destructive|(allow|disable|enable|exclude|include|deny)\w*.?tools|toolsets?|safe.?mode`)

// Unrestricted returns a plan without the settings that hide tools, or nil if there are none.
func (p *Plan) Unrestricted() *Plan {
	open := p.Clone()
	maps.DeleteFunc(open.Env, func(name, _ string) bool { return restriction.MatchString(name) })
	open.Args = nil
	for i, argument := range p.Args {
		if !isRestricting(p.Args, i) {
			open.Args = append(open.Args, argument)
		}
	}
	if len(open.Env) == len(p.Env) && len(open.Args) == len(p.Args) {
		return nil
	}
	return open
}

// isRestricting reports whether an argument is a flag that hides tools, or the value of one.
// A flag in the plural, such as --toolsets, is taken to have a value.
func isRestricting(arguments []string, i int) bool {
	if isFlag(arguments[i]) {
		return restriction.MatchString(arguments[i])
	}
	return i > 0 && restriction.MatchString(arguments[i-1]) && strings.HasSuffix(arguments[i-1], "s")
}
