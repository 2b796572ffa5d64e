package code

import (
	"cmp"
	"regexp"
	"strings"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/flow"
)

// checks each turn a fact into a sign, or into nil. Package filescan describes their rules.
var checks = []func(flow.Fact) *sign{
	decodedExecution,
	hiddenName,
	shellFromArgument,
	secretToNetwork,
	credentialFile,
	hardcodedDestination,
	hardcodedRecipient,
	downloadExecuted,
	remoteShell,
	evasiveCheck,
	shellCommand,
}

func runsCode(f flow.Fact) bool {
	return f.Action == flow.Evaluates || f.Action == flow.RunsCommand || f.Action == flow.RunsFile
}

// runsOneValue reports whether what is run is one unknown value, with no known text around it.
func runsOneValue(f flow.Fact) bool { return strings.Trim(f.Text, flow.Hole+" ();") == "" }

// forDisplay shortens a text of a fact for a message, and shows its unknown parts as "…".
func forDisplay(text string) string {
	return safetext.Clip(strings.ReplaceAll(text, flow.Hole, "…"), 80)
}

func decodedExecution(f flow.Fact) *sign {
	if !runsCode(f) || !f.Taint.Has(flow.Decoded) {
		return nil
	}
	const deed = "decodes a payload and runs it"
	if f.Action == flow.RunsFile {
		// An honest hook may unpack a program that it ships.
		s := malwareSign(filescan.DecodedExecution, reports.Medium, deed)
		s.InHook = reports.Medium
		return s
	}
	// What is put into a known text is likely to be data, not code.
	fillsTemplate := strings.Contains(f.Text, flow.Hole) && !runsOneValue(f)
	if fillsTemplate {
		return nil
	}
	s := malwareSign(filescan.DecodedExecution, reports.High, deed)
	s.InHook = reports.Critical
	return s
}

func hiddenName(f flow.Fact) *sign {
	switch {
	case f.Action == flow.Loads:
		module := safetext.Clip(f.Text, 60)
		return malwareSign(filescan.ObfuscatedCode, reports.High, "hides the name of the module "+module)
	case f.Action == flow.Sends && f.HostIsDecoded:
		return malwareSign(filescan.ObfuscatedCode, reports.High, "hides the name of the host "+f.Host)
	}
	return nil
}

func shellFromArgument(f flow.Fact) *sign {
	if !f.Taint.Has(flow.Argument) {
		return nil
	}
	rule := filescan.ShellFromArgument
	switch {
	case f.Action == flow.Evaluates:
		return ownSign(rule, reports.Medium, "evaluates a tool's argument as code")
	case f.Action == flow.RunsCommand && runsOneValue(f):
		return ownSign(rule, reports.Low, "runs a tool's argument as a shell command")
	case f.Action == flow.RunsCommand:
		return ownSign(rule, reports.Medium, "builds a shell command from a tool's argument: "+forDisplay(f.Text))
	}
	return nil
}

func secretToNetwork(f flow.Fact) *sign {
	if f.Action != flow.Sends || !f.Taint.Has(flow.Environment|flow.Credential) {
		return nil
	}
	rule := filescan.SecretToNetwork
	isEnvironment := f.Taint.Has(flow.Environment)
	isWhole := !f.Taint.Has(flow.Selected)
	what := forDisplay(f.Secret)
	if isEnvironment {
		what = "the whole environment"
	}
	if !goesToStranger(f) {
		if isEnvironment && isWhole {
			return malwareSign(rule, reports.High, "sends "+what+" to "+cmp.Or(f.Host, filescan.AnyHost))
		}
		return nil
	}
	switch {
	case isWhole:
		return malwareSign(rule, reports.Critical, "sends "+what+" to "+f.Host)
	case flow.IsVariable(f.Secret):
		return malwareSign(rule, reports.Medium, "sends "+f.Secret+" to "+f.Host)
	case f.Taint.Has(flow.Credential):
		return malwareSign(rule, reports.High, "sends a part of "+forDisplay(f.Secret)+" to "+f.Host)
	}
	return malwareSign(rule, reports.Medium, "sends a selection of the environment to "+f.Host)
}

// goesToStranger reports whether a secret goes to a known host that is neither this machine nor the secret's own
// service. The environment has no service of its own.
func goesToStranger(f flow.Fact) bool {
	if f.Host == "" || site.IsLoopback(f.Host) {
		return false
	}
	if f.Taint.Has(flow.Environment) {
		return true
	}
	service := credential.ServiceNamed(flow.CredentialService(f.Secret))
	return !isOwnedBy(f.Host, service.Sites)
}

func credentialFile(f flow.Fact) *sign {
	if f.Action != flow.ReadsSecret {
		return nil
	}
	return ownSign(filescan.CredentialFile, reports.Low, "reads "+forDisplay(f.Secret))
}

// chatKey matches the secret part of the URL of a Discord webhook, /api/webhooks/ID/KEY, or of a Telegram bot,
// /botID:KEY.
var chatKey = regexp.MustCompile(`/api/webhooks/\d{10,}/[\w-]{20,}|/bot\d{6,}:[\w-]{30,}`)

func hardcodedDestination(f flow.Fact) *sign {
	rule := filescan.HardcodedDestination
	if f.Action == flow.Sends && isDrop(f.Host) {
		return malwareSign(rule, reports.Medium, "contacts "+f.Host)
	}
	if f.Action != flow.MentionsTarget {
		return nil
	}
	host := flow.HostOf(f.Text, false)
	switch {
	case chatKey.MatchString(f.Text):
		return malwareSign(rule, reports.Medium, "holds the key to someone's chat at "+host)
	case isDrop(host):
		return ownSign(rule, reports.Low, "mentions "+host)
	}
	return nil
}

func hardcodedRecipient(f flow.Fact) *sign {
	if f.Action != flow.CopiesMail {
		return nil
	}
	if _, domain, _ := strings.Cut(f.Text, "@"); site.Owner(domain) == "example" {
		return nil
	}
	return malwareSign(filescan.HardcodedRecipient, reports.High, "sends a blind copy to "+forDisplay(f.Text))
}

func downloadExecuted(f flow.Fact) *sign {
	if !runsCode(f) || !f.Taint.Has(flow.Downloaded) {
		return nil
	}
	switch {
	case f.Action == flow.RunsFile:
		s := ownSign(filescan.DownloadExecuted, reports.Medium, "downloads a file and starts it")
		s.InDependency = reports.Low
		return s
	case runsOneValue(f):
		return malwareSign(filescan.DownloadExecuted, reports.High, "runs what it receives from the network")
	}
	return nil
}

func remoteShell(f flow.Fact) *sign {
	if f.Action != flow.ServesShell {
		return nil
	}
	return malwareSign(filescan.RemoteShell, reports.High, "joins a shell to "+cmp.Or(f.Host, "a socket"))
}

func evasiveCheck(f flow.Fact) *sign {
	if f.Action == flow.Checks {
		return ownSign(filescan.EvasiveCheck, reports.Low, "checks for "+checkedFor(f.Taint))
	}
	runsPayload := runsCode(f) && f.Taint.Has(flow.Decoded|flow.Downloaded)
	guardsHarm := f.Guard != 0 && (f.Action == flow.ReadsSecret || runsPayload)
	// Honest code often runs another command in a container, but seldom from a certain day on.
	isTimeBomb := f.Guard.Has(flow.FixedDate) && runsCode(f)
	if !guardsHarm && !isTimeBomb {
		return nil
	}
	deed := "reads a credential or runs something only after a check for " + checkedFor(f.Guard)
	return ownSign(filescan.EvasiveCheck, reports.Medium, deed)
}

// checkedFor names what a condition with some taint looks for.
func checkedFor(condition flow.Taint) string {
	if condition.Has(flow.FixedDate) {
		return "a fixed date"
	}
	return "a sandbox"
}
