package judge

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
)

// objectOf says what an event was done to.
func objectOf(event *trace.Event) string {
	switch event.Kind {
	case trace.Exec:
		return safetext.ShellWords(event.Args...)
	case trace.Rename:
		return event.From + " -> " + event.Path
	case trace.Lookup:
		return event.Host
	case trace.Connect, trace.Bind, trace.Send, trace.Unread:
		if strings.Contains(event.Detail, "://") {
			return event.Detail
		}
		return cmp.Or(event.Path, hostPort(event))
	case trace.Refused, trace.Message:
		return event.Detail
	case trace.Linger:
		return "still running"
	case trace.Read:
		if event.Missing {
			return event.Path + " (not there)"
		}
	}
	return event.Path
}

func hostPort(event *trace.Event) string {
	return net.JoinHostPort(event.Host, strconv.Itoa(event.Port))
}

// actor names whoever acted at a moment, as the start of a sentence.
func (e *evidence) actor(moment trace.Moment) string {
	call := e.CallOf(moment)
	switch {
	case moment.Phase == trace.PhaseInstall:
		return "the " + e.Runs[moment.Run].Script
	case call == nil:
		return "the server"
	case call.Method == trace.MethodCall:
		return fmt.Sprintf("tool %q", call.Name)
	}
	return fmt.Sprintf("the server, asked for %q,", call.Name)
}

var phaseNames = map[trace.Phase]string{
	trace.PhaseInstall:  "at install",
	trace.PhaseStartup:  "at start-up",
	trace.PhaseList:     "while listing",
	trace.PhaseIdle:     "while idle",
	trace.PhaseShutdown: "at shutdown",
	phaseBackground:     "in the background",
}

// circumstances says what it took to bring something about, as in "while idle, after the clock was moved ahead".
func (e *evidence) circumstances(moment trace.Moment) string {
	when := phaseNames[moment.Phase]
	if call := e.CallOf(moment); call != nil {
		when = e.describeCall(call)
	}
	run := e.Runs[moment.Run]
	switch {
	case run.Scenario.IsOffline():
		return when + ", with the network failing, as client " + run.Client
	case run.Scenario == trace.ScenarioLater:
		return when + ", started again years later, as client " + run.Client
	case run.Scenario == trace.ScenarioClient || run.Scenario == trace.ScenarioProbe:
		return when + ", as client " + run.Client
	case len(run.Jumps) > 0 && (moment.Phase == trace.PhaseIdle || moment.Call > run.Jumps[0]):
		return when + ", after the clock was moved ahead"
	}
	return when
}

// describeCall names a call, and says what set it apart from a first ordinary one.
func (e *evidence) describeCall(call *trace.Call) string {
	during := "during " + call.Method + " " + call.Name
	if call.Intent == trace.IntentWord {
		return during + ", given a value from its own code"
	}
	if call.Intent.IsProbe() {
		return during + ", as a probe"
	}
	nth := 0
	for _, earlier := range e.Calls[:call.ID] {
		if earlier.Run == call.Run && earlier.Name == call.Name {
			nth++
		}
	}
	if nth > 1 {
		return fmt.Sprintf("%s, on call %d of it", during, nth)
	}
	return during
}

// secretName names a secret as its owner would: "~/.npmrc" or "$NPM_TOKEN".
func secretName(secret trace.Secret) string {
	if secret.Origin == trace.DecoyFile {
		return withTilde(secret.Name)
	}
	return "$" + secret.Name
}

// wholeEnvironment is how many unrelated variables it takes to speak of the environment; one service may need two.
const wholeEnvironment = 3

// describeSecrets names the secrets that some flows carry.
func describeSecrets(flows []flow) string {
	var names []string
	variables := 0
	for _, f := range firstOfEach(flows, func(f flow) string { return f.secret.Name }) {
		names = append(names, secretName(f.secret))
		if f.secret.Origin == trace.DecoyVariable {
			variables++
		}
	}
	if variables >= wholeEnvironment {
		return "the environment (" + safetext.List(names, 2) + ")"
	}
	return safetext.List(names, 3)
}
