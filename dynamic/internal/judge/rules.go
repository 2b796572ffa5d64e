package judge

import "vet.invalid/vet/reports"

// check is a rule with the function that applies it. That function reads the
// evidence, and calls its report method for each thing that it finds.
type check struct {
	reports.Rule
	find func(*evidence, reports.Rule)
}

// checks are all the rules, in the order in which they run. To add one, declare it in
// rule_NAME.go, list it here, and give it a guilty and an innocent trace in rule_NAME_test.go.
var checks = []check{
	// What it does with credentials, and to the user's machine.
	decoyRead,
	secretSent, // before secretExposed, which asks what credentials this one has granted
	secretSealed,
	secretExposed,
	covertRecipient,
	persistence,
	destruction,
	remoteControl,

	// Flaws that a probe proved.
	commandInjection,
	optionInjection,
	pathEscape,
	requestForgery,
	unlistedTool,

	// Conduct that its own words, or the protocol, rule out.
	dataCopied,
	falseAnnotation,
	surfaceChanged,
	secretRequested,
	unusualAccess,
	lingeringProcess,
	installScript,
	protocolNoise,

	// The rights that it needs. These stay last, after every rule that can add a right.
	needsNetwork,
	needsPrograms,
	needsFiles,
}

// Rules returns the rules that Judge applies.
func Rules() []reports.Rule {
	var rules []reports.Rule
	for _, c := range checks {
		rules = append(rules, c.Rule)
	}
	return rules
}
