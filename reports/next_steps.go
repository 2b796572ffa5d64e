package reports

import (
	"slices"

	"vet.invalid/vet/internal/text/safetext"
)

// nextStep is something that the reader of a report may want to do now.
type nextStep struct {
	prompt string // for whom or for what it is, such as "Disagree?"
	action string // a command, an address or advice
}

func (r *Report) nextSteps() []nextStep {
	entry := entryArgument(r.Name, r.Digests.Image)
	target := safetext.ShellWords(r.Target)
	var steps []nextStep
	add := func(prompt, action string) { steps = append(steps, nextStep{prompt: prompt, action: action}) }
	if r.Page != "" {
		add("Its review page", r.Page)
	}
	switch {
	case r.Signed:
		add("Check the signature", "vet verify "+entry)
	case r.Verdict == Reject && r.onlyLockIsStale():
		add("Changed it yourself?", "vet lock "+target)
	case r.Verdict == Reject && r.Sandbox == "":
		add("Already using it?", "Remove it from your clients.")
	case r.Verdict == Reject:
		add("Already running it?", "Stop it, and rotate the credentials that it could read.")
		add("Its author?", "Fix the errors, then: vet submit "+target)
	case r.Status == Held && r.Digests.Surface != "":
		add("Accept it?", "vet approve "+entry+r.setFlags()+" --reason TEXT")
		add("Refuse it?", "vet reject "+entry+" --reason TEXT")
	}
	if !r.Signed && r.hasGraveFinding() {
		add("Disagree?", "vet explain "+r.Findings[0].Rule)
	}
	if r.Status != "" {
		add("Full evidence", "vet show "+entry+" --format json")
	}
	return steps
}

// onlyLockIsStale reports whether a stale lock is the only grave finding.
func (r *Report) onlyLockIsStale() bool {
	grave := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Severity.AtLeast(High) })
	return len(grave) == 1 && grave[0].Rule == "stale-lock"
}
