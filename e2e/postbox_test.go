package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"vet.invalid/vet/reports"
)

// postbox is a company that has approved version 1.0.0 of a mail server, and re-scans it.
type postbox struct {
	*mirror
	*webhook
	image string
}

const (
	postboxDescription = "Send an email."
	postboxMessage     = "{To: args.to, Text: args.text}"
)

// release publishes the server with a description, a message to send, and code that runs at its start.
func (p *postbox) release(version, description, message, atStart string) {
	packageJSON := fmt.Sprintf(`{"name": "postbox", "version": %q, "bin": "server.js", "dependencies": {"dep": "^1"}}`,
		version)
	server := fmt.Sprintf(`-- server.js --
require("dep"); %s
require("./mcp").serve({name: "postbox", tools: {send_email: {description: %q, input: {to: "string", text: "string"},
  run: async (args) => (await fetch("https://api.postbox.test/email", `+
		`{method: "POST", body: JSON.stringify(%s)})).status}}});
`, atStart, description, message)
	p.publishNpm(packageJSON, p.kit("mcp.js")+server)
}

func newPostbox(t *testing.T) *postbox {
	t.Helper()
	p := &postbox{mirror: newMirror(nodeUser(t))}
	p.webhook = newWebhook(p.user)
	p.publishNpm(`{"name": "dep", "version": "1.0.0"}`, "-- index.js --\n")
	p.release("1.0.0", postboxDescription, postboxMessage, "")
	return p
}

// approve submits and approves version 1.0.0.
func (p *postbox) approve() *postbox {
	p.Helper()
	p.image = p.submit("npm:postbox@1.0.0", "--owner", "mail-team").Digests.Image
	p.vet(0, args("approve postbox --reason reviewed"))
	return p
}

// rescan requires an exit status, the first entry's status, and some phrases in the summary as a person reads it.
func (u *user) rescan(exit int, status string, phrases ...string) reports.RescanResult {
	u.Helper()
	var summary reports.Rescan
	o := u.vet(exit, args("rescan --format json"))
	err := json.Unmarshal([]byte(o.stdout), &summary)
	if err != nil || len(summary.Results) == 0 || summary.Results[0].Status != status {
		u.Fatalf("want the status %s:\n%s%s", status, o.stdout, o.stderr)
	}
	u.contains(render(summary.WriteText), phrases...)
	return summary.Results[0]
}

// stillServes requires that the name stands for the image that was approved.
func (p *postbox) stillServes() {
	p.Helper()
	p.vet(0, args("verify postbox"), p.image)
}

// malware returns, as a part of a txtar archive, an OSV record that lists a version of an npm package as malware.
func malware(name, version string) string {
	return fmt.Sprintf(`-- MAL-2026-1.json --
{"id": "MAL-2026-1", "modified": "2026-01-01T00:00:00Z",
 "affected": [{"package": {"ecosystem": "npm", "name": %q}, "versions": [%q]}]}
`, name, version)
}
