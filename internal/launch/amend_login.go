package launch

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

var (
	// loginOption matches where yargs, commander, argparse and click declare an option on how to sign in. It
	// captures the option's name, and the list of its choices.
	loginOption = regexp.MustCompile(`(?:ption\(\s*|_argument\(\s*)(?:["']-\w["'],\s*)?["'](?:-\w, )?(?:--)?` +
		`((?:[a-z]+-)?(?:auth|login)[a-z-]*)[^\[\]]{0,400}?\b[cC]hoices?\b[\s:=(]*[\[(]([^\])]{1,300})`)
	quotedChoice = regexp.MustCompile(`["']([\w-]+)["']`)
	// wantsSignIn matches the errors of a tool that needs a person at a browser, or another program's login.
	wantsSignIn = regexp.MustCompile(`(?i)interactive|xdg-open|device.?code|(?:sign|log).?in (?:with|to|at|first)`)
)

// tokenChoices name the ways to sign in with a token from the environment. The surest comes first.
var tokenChoices = []string{"envvar", "token", "bearer", "apikey", "key", "pat", "env", "environment"}

// AmendForSilence is Amend for a server that starts, and most of whose tools never answer.
// They may be waiting for a person to sign in, who is not there under vet run either.
func (p *Plan) AmendForSilence() bool { return !p.Settled && p.signInWithToken() }

func (p *Plan) avoidSignIn(complaints string) bool {
	return wantsSignIn.MatchString(complaints) && p.signInWithToken()
}

// signInWithToken adds the option by which a server takes a token, if its code declares one.
func (p *Plan) signInWithToken() bool {
	match := loginOption.FindStringSubmatch(p.hints().code)
	if match == nil {
		return false
	}
	flag := "--" + match[1]
	if slices.ContainsFunc(p.Args, func(argument string) bool { return strings.HasPrefix(argument, flag) }) {
		return false
	}
	for _, wanted := range tokenChoices {
		for _, choice := range quotedChoice.FindAllStringSubmatch(match[2], -1) {
			parts := words.Split(choice[1])
			if strings.Join(parts, "") == wanted || words.Last(parts, wanted) {
				p.Args = append(p.Args, flag, choice[1])
				p.noteInferred("the arguments "+flag+" "+choice[1], "its options, since nobody is there to sign in")
				return true
			}
		}
	}
	return false
}
