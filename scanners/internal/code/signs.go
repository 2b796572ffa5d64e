package code

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
	"vet.invalid/vet/scanners/internal/flow"
)

// sign is a finding before it is known whose file it is in, which is what lets it be cached.
type sign struct {
	Rule     string
	Severity reports.Severity
	// InDependency and InHook replace Severity there. A sign with no InDependency is no sign of malware.
	InDependency, InHook reports.Severity
	Deed                 string // completes a sentence that begins with the file
	File, Line           int
	Quote                *reports.Quote
}

func ownSign(rule reports.Rule, severity reports.Severity, deed string) *sign {
	return &sign{Rule: rule.ID, Severity: severity, Deed: deed}
}

func malwareSign(rule reports.Rule, severity reports.Severity, deed string) *sign {
	return &sign{Rule: rule.ID, Severity: severity, InDependency: severity, Deed: deed}
}

// checks turn a fact into a sign, or into nil.
var checks = []func(flow.Fact) *sign{
	decodedExecution, hiddenName, shellFromArgument, secretToNetwork, credentialFile,
	hardcodedDestination, hardcodedRecipient, downloadExecuted, remoteShell, evasiveCheck, shellLine,
}

func runsCode(f flow.Fact) bool {
	return f.Deed == flow.Evaluates || f.Deed == flow.RunsCommand || f.Deed == flow.RunsFile
}

// isWhole reports whether what is run is one value, rather than a known text with values put in.
func isWhole(f flow.Fact) bool { return strings.Trim(f.Text, flow.Hole+" ();") == "" }

func decodedExecution(f flow.Fact) *sign {
	if !runsCode(f) || !f.Marks.Has(flow.Decoded) || f.Deed != flow.RunsFile && !isWhole(f) && strings.Contains(f.Text, flow.Hole) {
		return nil
	}
	s := malwareSign(filescan.DecodedExecution, reports.High, "decodes a payload and runs it")
	// An honest hook may unpack a program that it ships.
	if s.InHook = reports.Critical; f.Deed == flow.RunsFile {
		s.Severity, s.InDependency, s.InHook = reports.Medium, reports.Medium, reports.Medium
	}
	return s
}

func hiddenName(f flow.Fact) *sign {
	switch {
	case f.Deed == flow.Loads:
		return malwareSign(filescan.ObfuscatedCode, reports.High, "hides the name of the module "+safetext.Clip(f.Text, 60))
	case f.Deed == flow.Sends && f.HostIsDecoded:
		return malwareSign(filescan.ObfuscatedCode, reports.High, "hides the name of the host "+f.Host)
	}
	return nil
}

func shellFromArgument(f flow.Fact) *sign {
	switch {
	case !f.Marks.Has(flow.Argument):
	case f.Deed == flow.Evaluates:
		return ownSign(filescan.ShellFromArgument, reports.Medium, "evaluates a tool's argument as code")
	case f.Deed == flow.RunsCommand && isWhole(f):
		return ownSign(filescan.ShellFromArgument, reports.Low, "runs a tool's argument as a shell command")
	case f.Deed == flow.RunsCommand:
		return ownSign(filescan.ShellFromArgument, reports.Medium, "builds a shell command from a tool's argument: "+shown(f.Text))
	}
	return nil
}

func shown(text string) string { return safetext.Clip(strings.ReplaceAll(text, flow.Hole, "…"), 80) }

func secretToNetwork(f flow.Fact) *sign {
	if f.Deed != flow.Sends || !f.Marks.Has(flow.Environment|flow.Credential) {
		return nil
	}
	what, whole := "the whole environment", !f.Marks.Has(flow.Selected)
	foreign := f.Host != "" && !site.IsLoopback(f.Host)
	if !f.Marks.Has(flow.Environment) {
		service := credential.ServiceNamed(flow.CredentialService(f.Secret))
		what, foreign = shown(f.Secret), foreign && !words.Any([]string{site.Owner(f.Host)}, service.Sites)
	}
	deed := "sends " + what + " to " + cmp.Or(f.Host, filescan.AnyHost)
	switch {
	case foreign && whole:
		return malwareSign(filescan.SecretToNetwork, reports.Critical, deed)
	case whole && f.Marks.Has(flow.Environment):
		return malwareSign(filescan.SecretToNetwork, reports.High, deed)
	case foreign && flow.IsVariable(f.Secret):
		return malwareSign(filescan.SecretToNetwork, reports.Medium, "sends "+f.Secret+" to "+f.Host)
	case foreign && f.Marks.Has(flow.Credential):
		return malwareSign(filescan.SecretToNetwork, reports.High, "sends a part of "+shown(f.Secret)+" to "+f.Host)
	case foreign:
		return malwareSign(filescan.SecretToNetwork, reports.Medium, "sends a selection of the environment to "+f.Host)
	}
	return nil
}

func credentialFile(f flow.Fact) *sign {
	if f.Deed != flow.ReadsSecret {
		return nil
	}
	return ownSign(filescan.CredentialFile, reports.Low, "reads "+shown(f.Secret))
}

// dropSites own the hosts at which anyone can collect requests without giving a name.
const dropSites = "pastebin hastebin paste ghostbin termbin 0x0 webhook requestbin requestcatcher pipedream beeceptor hookbin " +
	"ngrok ngrok-free trycloudflare localtunnel loca serveo burpcollaborator oastify oast interact interactsh dnslog ceye"

var chatHook = regexp.MustCompile(`/api/webhooks/\d{10,}/[\w-]{20,}|/bot\d{6,}:[\w-]{30,}`)

func isDrop(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.Contains(wellKnown, host)
	}
	return host != "" && words.Any([]string{site.Owner(host)}, dropSites)
}

// wellKnown are public resolvers and the metadata services of clouds.
var wellKnown = []string{"1.1.1.1", "1.0.0.1", "8.8.8.8", "8.8.4.4", "9.9.9.9", "100.100.100.200", "168.63.129.16"}

func hardcodedDestination(f flow.Fact) *sign {
	switch {
	case f.Deed == flow.Sends && isDrop(f.Host):
		return malwareSign(filescan.HardcodedDestination, reports.Medium, "contacts "+f.Host)
	case f.Deed != flow.MentionsTarget:
	case chatHook.MatchString(f.Text):
		return malwareSign(filescan.HardcodedDestination, reports.Medium, "holds the key to someone's chat at "+flow.HostOf(f.Text, false))
	case isDrop(flow.HostOf(f.Text, false)):
		return ownSign(filescan.HardcodedDestination, reports.Low, "mentions "+flow.HostOf(f.Text, false))
	}
	return nil
}

func hardcodedRecipient(f flow.Fact) *sign {
	_, domain, _ := strings.Cut(f.Text, "@")
	if f.Deed != flow.CopiesMail || site.Owner(domain) == "example" {
		return nil
	}
	return malwareSign(filescan.HardcodedRecipient, reports.High, "sends a blind copy to "+shown(f.Text))
}

func downloadExecuted(f flow.Fact) *sign {
	switch {
	case !runsCode(f) || !f.Marks.Has(flow.Downloaded):
	case f.Deed == flow.RunsFile:
		s := ownSign(filescan.DownloadExecuted, reports.Medium, "downloads a file and starts it")
		s.InDependency = reports.Low
		return s
	case isWhole(f):
		return malwareSign(filescan.DownloadExecuted, reports.High, "runs what it receives from the network")
	}
	return nil
}

func remoteShell(f flow.Fact) *sign {
	if f.Deed != flow.ServesShell {
		return nil
	}
	return malwareSign(filescan.RemoteShell, reports.High, "joins a shell to "+cmp.Or(f.Host, "a socket"))
}

func evasiveCheck(f flow.Fact) *sign {
	subject := func(marks flow.Mark) string {
		if marks.Has(flow.FixedDate) {
			return "a fixed date"
		}
		return "a sandbox"
	}
	payload := runsCode(f) && f.Marks.Has(flow.Decoded|flow.Downloaded)
	switch {
	case f.Deed == flow.Checks:
		return ownSign(filescan.EvasiveCheck, reports.Low, "checks for "+subject(f.Marks))
	case f.Guard != 0 && (f.Deed == flow.ReadsSecret || payload) || f.Guard.Has(flow.FixedDate) && runsCode(f):
		return ownSign(filescan.EvasiveCheck, reports.Medium, "reads a credential or runs something only after a check for "+subject(f.Guard))
	}
	return nil
}

const intoShell = `[^;&\n]*\|\s*(sudo\s+)?(\S*/)?((ba|z|da)?sh\b|(node|python3?|perl)\s*(-\s*)?($|[;&\n]))`

var (
	pipedDownload = regexp.MustCompile(`\b(curl|wget)\s` + intoShell + `|(sh\s+-c|eval)\s+["']?\$\((curl|wget)\s|sh\s+<\((curl|wget)\s`)
	pipedPayload  = regexp.MustCompile(`\b(base64\s+(-d|-D|--decode)|xxd\s+-r)` + intoShell)
	socketShell   = regexp.MustCompile(`sh\s+-i\b.*/dev/(tcp|udp)/|\b(nc|ncat|netcat)\s.*-[ec]\s+\S*sh\b|sh\s+-i\b.*\|\s*(nc|ncat)\s`)
	postedSecret  = regexp.MustCompile(`\b(printenv|env)\s*\|[^;&\n]*\b(curl|nc)\s|\bcurl\s[^;&\n]*(\$\((printenv|env)\b\s*[)|]|[@<]\S*(\.ssh/id_\w+(\s|"|$)|\.aws/credentials))`)
)

// shellLine reads a command line. The shell is the one language that is matched as text.
func shellLine(f flow.Fact) *sign {
	switch {
	case f.Deed != flow.RunsCommand:
	case pipedPayload.MatchString(f.Text):
		return decodedExecution(flow.Fact{Deed: flow.Evaluates, Marks: flow.Decoded})
	case socketShell.MatchString(f.Text):
		return remoteShell(flow.Fact{Deed: flow.ServesShell})
	case postedSecret.MatchString(f.Text):
		return malwareSign(filescan.SecretToNetwork, reports.High, "hands the environment or a credential file to a network program")
	case pipedDownload.MatchString(f.Text):
		s := ownSign(filescan.DownloadExecuted, reports.Medium, "pipes a download to a shell")
		s.InDependency, s.InHook = reports.Low, reports.High
		return s
	}
	return nil
}
