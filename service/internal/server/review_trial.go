package server

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcp/toolcall"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/approvalform"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/trial"
)

const maxTrialText = 64 << 10 // of its arguments, and of each credential

// trialOutcome is what came of a trial call.
type trialOutcome struct {
	trial.Result
	Tool    string
	LeftOut []string // the rights that a trial does not get
}

// IsConclusive reports whether the tool gave a result with nothing in its way.
func (t trialOutcome) IsConclusive() bool { return t.IsGood() && !t.WasBlocked }

const credentialFieldPrefix = "credential-"

// credentialField names the field in which an admin gives a credential for a trial call.
func credentialField(name string) string {
	return fmt.Sprintf("%s%.6x", credentialFieldPrefix, sha256.Sum256([]byte(name)))
}

// credentialsOf returns those for which the page has a field. A setting that was just typed can name one more.
func credentialsOf(entry review, came outcome) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.Proposed.Env, came.credentials))))
}

// try has a worker call one tool with the rights of a preview. own holds values for the settings of each user.
func (s *Service) try(c *call, entry review, preview operations.Preview, own []string) (*trialOutcome, error) {
	if !entry.CanBeApproved() {
		return nil, registry.NewRefusal("a server that could not be approved is not tried either")
	}
	request, credentials, err := readTrial(c, entry.Form.Tools, preview.Rights.Env)
	if err != nil {
		return nil, err
	}
	if request.Recipe, err = s.Registry.Recipe(entry.Entry); err != nil {
		return nil, err
	}
	came := &trialOutcome{Tool: request.Tool}
	request.Report = preview.Report
	request.Report.Permissions, came.LeftOut = trial.Narrow(preview.Rights, s.FetchHosts)
	request.Settings = own
	request.Limits = s.Policy.Limits
	request.Sandbox = s.Policy.Sandbox

	// The record is written first, so that there is no call without one.
	rights := operations.RightsInWords(request.Report.Permissions)
	detail := map[string]any{"image": entry.Image, "tool": request.Tool, "rights": rights}
	event := registry.Event{Kind: "tried", Subject: entry.Name, Detail: detail}
	if err := s.Registry.As(c.User).Log(c.Context(), event); err != nil {
		return nil, err
	}
	came.Result, err = s.queue.AwaitTrial(c.Context(), request, credentials)
	return came, err
}

// readTrial reads the tool, its arguments and the values of some credentials out of the form.
func readTrial(c *call, tools []approvalform.Tool, names []string) (trial.Call, map[string]string, error) {
	at := slices.IndexFunc(tools, func(tool approvalform.Tool) bool {
		return strconv.Itoa(tool.Number) == c.PostFormValue("tool")
	})
	if at < 0 {
		return trial.Call{}, nil, operations.Mistakef("choose a tool to call")
	}
	arguments := cmp.Or(strings.TrimSpace(c.PostFormValue("arguments")), "{}")
	if len(arguments) > maxTrialText {
		return trial.Call{}, nil, operations.Mistakef("the arguments may have %d KiB", maxTrialText>>10)
	}
	if _, err := toolcall.ParseArguments(arguments); err != nil {
		return trial.Call{}, nil, registry.Mistake{Reason: err}
	}
	credentials := map[string]string{}
	for _, name := range names {
		credentials[name] = strings.TrimSpace(c.PostFormValue(credentialField(name)))
		if len(credentials[name]) > maxTrialText {
			return trial.Call{}, nil, operations.Mistakef("a credential may have %d KiB", maxTrialText>>10)
		}
	}
	return trial.Call{Schema: trial.Schema, Tool: tools[at].Name, Arguments: arguments}, credentials, nil
}
