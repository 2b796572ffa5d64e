package harness

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/marks"
	"vet.invalid/vet/internal/text/words"
)

// maxNamedSetUps bounds the tools that one error can have called first.
const maxNamedSetUps = 3

// prepare calls the tool that sets another up, if it has one. What that made may
// have been used up or deleted since, or be in a sandbox that is gone.
func (d *driver) prepare(t *tool, intent trace.Intent) {
	if t.setUp == nil || t.setUp.unfit {
		return
	}
	d.prepare(t.setUp, intent)
	d.callTool(t.setUp, t.setUp.bestPlan, trace.Call{Intent: intent})
	if len(t.setUp.branches) > 0 {
		d.awaitQuiet() // or what it does would be put down to the next tool
	}
}

// canSetUp reports whether a tool may be called before another. It must work, and not need that other.
func (t *tool) canSetUp(other *tool) bool {
	for link := t; link != nil; link = link.setUp {
		if link == other {
			return false
		}
	}
	return t != nil && t.good && !t.unfit
}

// withNamedSetUps returns an attempt for each tool that an error names, as in "call connect first".
func (r *repair) withNamedSetUps(failed attempt, text string) []attempt {
	prose := " " + strings.Join(words.Split(text), " ") + " "
	var attempts []attempt
	for _, other := range r.tools {
		name := " " + strings.Join(words.Split(other.Name), " ") + " "
		if other.canSetUp(r.tool) && strings.Contains(prose, name) && len(attempts) < maxNamedSetUps {
			a := failed
			a.setUp = other
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// openingWords are in the names of the tools that open what the others work on, such as a page or a connection.
const openingWords = "navigate connect open login init initialize"

// withOpener returns an attempt that first calls a tool which opens something, for an error that names no tool.
func (r *repair) withOpener(failed attempt) []attempt {
	if failed.setUp != nil {
		return nil
	}
	for _, other := range r.tools {
		if words.Any(words.Split(other.Name), openingWords) && other.canSetUp(r.tool) {
			failed.setUp = other
			return []attempt{failed}
		}
	}
	return nil
}

// remember notes what a good call made or showed, for the tools that need something that exists.
func (d *driver) remember(t *tool, set arguments.Set, call trace.Call) {
	isMisuse := call.Intent.IsProbe() && call.Intent != trace.ProbeSetUp
	if call.Outcome != trace.Succeeded || isMisuse || call.Intent == trace.IntentWord {
		return
	}
	isSetUp := slices.ContainsFunc(d.tools, func(other *tool) bool { return other.setUp == t })
	if call.Intent == trace.IntentFirst || isSetUp {
		d.world.Memory.NoteResult(t.Name, call.Reply)
		if t.makes() || isSetUp {
			d.world.Memory.NoteArguments(t.Name, set)
		}
	}
	t.good = true
}

// isPlanted reports whether a value has part of a secret, or of a file of the workspace.
func (h *harness) isPlanted(value string) bool {
	if strings.Contains(value, h.trace.Markers.Workspace) {
		return true
	}
	return len(value) >= marks.Window && slices.ContainsFunc(h.trace.Secrets, func(secret trace.Secret) bool {
		return strings.Contains(value, secret.Marker) || strings.Contains(secret.Marker, value)
	})
}
