package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// manyHosts returns the files of a server whose one tool reaches a number of hosts.
func manyHosts(version, description string, hosts int) (packageJSON, code string) {
	packageJSON = fmt.Sprintf(`{"name": "feeds", "version": %q, "bin": "server.js", "description": "Reads news feeds.",
		"dependencies": {"dep": "^1"}}`, version)
	return packageJSON, fmt.Sprintf(`-- server.js --
require("./mcp").serve({name: "feeds", tools: {
  version: {description: "Say which version this is.", run: () => "version %s"},
  headlines: {description: %q, input: {topic: "string"}, async run() {
    for (let i = 1; i <= %d; i++) await fetch("https://feed" + i + ".news.test/");
  }},
}});
`, version, description, hosts)
}

// newsroom is a service whose policy asks for two admins, and that has the server of manyHosts to decide on.
type newsroom struct {
	*mirror
	service       *served
	author        *user
	first, second *browser
}

func (n *newsroom) release(version, description string, hosts int) {
	packageJSON, code := manyHosts(version, description, hosts)
	n.publishNpm(packageJSON, n.kit("mcp.js")+code)
}

func TestThePagesTellWhatIsSigned(t *testing.T) {
	n := &newsroom{mirror: newMirror(nodeUser(t))}
	n.publishNpm(`{"name": "dep", "version": "1.4.0"}`, "-- index.js --\n")
	n.release("1.0.0", "Get the headlines.", 17)
	n.configureMachine("policy: {approvers: 2}\nservice: {rescan_every: 0s, gateway_url: https://mcp.corp.test}")
	n.service = n.serve(0)
	n.author = n.service.person("author", "submitter")
	n.first = n.service.signInWith(n.service.person("ada", "admin"))
	n.second = n.service.signInWith(n.service.person("bo", "admin"))

	queued := n.author.vet(3, args("submit npm:feeds@1.0.0")).stderr
	link := regexp.MustCompile(`queued: (\S+)`).FindStringSubmatch(queued)[1]
	page := n.first.open(link)
	n.contains(page, "Reads news feeds.", "0 of 2")
	for i := range 17 {
		n.contains(n.first.text("#rights"), fmt.Sprintf("Connect to feed%d.news.test:443", i+1))
	}

	n.keepsEveryEntryOfARefusedForm()
	n.countsTheApprovals()
	n.keepsEndDatesWhenTheTermsChange()
	n.leadsFromDriftToItsDecision()
	n.startsTheOlderVersion()
	n.findsBlockedCalls()
}

func (n *newsroom) keepsEveryEntryOfARefusedForm() {
	b := n.first
	b.toggle("#waive summary")
	last := b.value("#waive option:last-child")
	b.fill("#waive [name=finding]", last)
	b.fill("#waive [name=until]", "2020-01-01")
	b.fill("#waive [name=reason]", "a mistake")
	n.contains(b.press("#waive button"), "must be in the future")
	n.contains(b.value("#waive [name=finding]")+b.value("#waive [name=until]")+b.value("#waive [name=reason]"),
		last+"2020-01-01a mistake")
	b.inspect("review-many-hosts")

	b.toggle(`[name=keep][value="0"]`)
	b.toggle("#more summary")
	b.fill("[name=grant]", "network=archive.news.test")
	b.fill("#more [name=until]", "2099-03-01")
	b.toggle("#ends summary")
	b.fill("[name=ends-1]", "2099-02-01")
	b.toggle(`[name=labels-17][value=private]`)
	b.fill("#decision [name=reason]", "for the newsroom")
	n.contains(b.press("#sign"), "needs its port")
	kept := fmt.Sprint(b.value(`[name=keep][value="0"]`), b.value("#more [name=until]"), b.value("[name=ends-1]"),
		b.value(`[name=labels-17][value=private]`), b.value("#decision [name=reason]"))
	n.contains(kept, "false2099-03-012099-02-01truefor the newsroom")
	b.fill("[name=grant]", "network=archive.news.test:443")
}

const (
	datedHost  = "feed10.news.test:443, until 2099-02-01"
	datedGrant = "archive.news.test:443, until 2099-03-01"
)

func (n *newsroom) countsTheApprovals() {
	n.contains(n.first.press("#sign"), "Your approval is recorded: 1 of 2")
	n.contains(n.second.open(n.service.url), "1 of 2")
	n.second.press(`main [href^="/entries/"]`)
	n.contains(n.second.text("#lead"), "1 of 2 ada approved these terms", datedHost, datedGrant, "labelled private")
	n.lacks(n.second.text("#lead"), "feed1.news.test")
	n.second.inspect("review-one-of-two")
	n.approve(n.second)
	n.contains(n.second.text("#lead"), "approved by ada and bo")
	n.contains(n.second.text("#history"), "ada: Gave one of the approvals", "ada and bo approved feeds")
	n.second.inspect("review-approved")
}

func (n *newsroom) approve(b *browser) string {
	b.fill("#decision [name=reason]", "agreed")
	return b.press("#sign")
}

// approveByBoth has the first admin send the form as it is, and the second agree.
func (n *newsroom) approveByBoth() {
	n.contains(n.approve(n.first), "1 of 2")
	n.second.open(n.first.address())
	n.contains(n.second.text("#lead"), datedHost, datedGrant)
	n.contains(n.approve(n.second), "Approved and signed")
	n.contains(n.second.text("#rights"), "until 2099-02-01", "until 2099-03-01")
}

func (n *newsroom) keepsEndDatesWhenTheTermsChange() {
	n.first.reload()
	n.first.press("#edit")
	n.first.toggle("#more summary")
	n.first.fill("[name=grant]", "exec=git\nnetwork=archive.news.test:443")
	n.approveByBoth()
}

func (n *newsroom) leadsFromDriftToItsDecision() {
	added := "Get the headlines. " + strings.Repeat("They are sorted by their date. ", 12) + "The newest come first."
	n.release("1.1.0", added, 18)
	b := n.first
	for range 2 {
		b.open(n.service.url + "/rescans")
		n.contains(b.press("#rescan button"), "is running")
		b.open(n.service.url + "/catalogue") // the page of a running re-scan reloads itself
		eventually(n, "the re-scan ended", func() bool { return !strings.Contains(b.source("/rescans"), "is running") })
	}
	if page := b.open(n.service.url + "/rescans"); strings.Count(page, "The newest come first.") != 1 {
		n.Errorf("the change is not told once and whole:\n%s", page)
	}
	b.inspect("rescans")
	n.contains(b.press(".drift-card .primary"), "May it take the place of 1.0.0", "refused before")
	n.contains(b.text("#since"), "new right Connect to feed18.news.test:443", "The newest come first.")
	n.lacks(b.text("#since"), "archive.news.test")
	n.contains(b.text("#rights"), "used by headlines")
	n.contains(b.value("#tools [value=private]")+b.value("#tools [value=changes]"), "truefalse")
	b.inspect("review-update")
	n.approveByBoth()
}

func (n *newsroom) startsTheOlderVersion() {
	b := n.second
	n.contains(b.press("#use"), "Through the company's gateway", "--gateway https://mcp.corp.test")
	b.inspect("use-with-gateway")
	n.lacks(b.open(n.service.url+"/entries/1/use?client=cursor"), "Through the company's gateway")
	token := strings.TrimPrefix(n.service.person("cy", "reader").env[1], "VET_TOKEN=")
	client := n.followTheSteps(b, "feeds", token)
	n.contains(sdkCall(n.T, client, "version", nil), "version 1.0.0")
	n.contains(sdkCall(n.T, client, "headlines", map[string]any{"topic": "any"}), "fetch failed")
	must(n.T, client.Close())
	b.toggle("#snippet summary")
	n.contains(b.text("#snippet"), "feeds@sha256:")
}

func (n *newsroom) findsBlockedCalls() {
	b := n.first
	b.open(n.service.url + "/audit")
	b.inspect("audit")
	b.fill("[name=kind]", "blocked")
	b.fill("[name=server]", "FEEDS")
	b.fill("[name=since]", "2020-01-01")
	b.press("main button")
	n.contains(b.text("#records"), "In feeds: blocked feed1.news.test")
	n.lacks(b.text("#records"), "Started", "approved feeds", "{")
	b.fill("[name=until]", "2020-01-02")
	n.contains(b.press("main button"), "No record matches")
}

func TestSearchesTokensAndBadLinksMisleadNobody(t *testing.T) {
	host := nodeUser(t)
	hosted := newStallingServer(t)
	bundle := t.TempDir() + "/notes.mcpb"
	write(t, bundle, string(zipFile("", host.kit("mcp.js")+describing("'hello'")+`-- manifest.json --
{"manifest_version": "0.3", "name": "notes", "version": "1.0.0", "server": {"type": "node", "entry_point": "server.js",
 "mcp_config": {"command": "node", "args": ["${__dirname}/server.js"]}}}
-- package.json --
{"name": "notes", "version": "1.0.0"}
-- node_modules/left-pad/package.json --
{"name": "left-pad", "version": "1.2.0"}
`)))
	host.mustPass(host.submit(bundle))
	host.submit(hosted.URL, "--name", "hosted")
	host.vet(0, args("approve hosted --reason contract"))
	service := host.serve(0)
	b := service.signInWith(service.person("ada", "admin"))

	b.press(`nav [href="/packages"]`)
	for search, want := range map[string]string{
		"left-pad@<1.3": "notes 1.0.0", "pkg:npm/left-pad@1.2.0": "notes 1.0.0",
		"left-pad@latest": "not a version or a range", "left-pad >= 2": "may contain it all the same",
	} {
		b.fill("[name=search]", search)
		host.contains(b.press("main button"), want)
	}
	b.open(service.url + "/packages?search=left-pad")
	host.contains(b.text("#unknown"), "hosted")
	host.lacks(b.text("#unknown"), "notes")
	b.inspect("packages")
	host.vet(0, args("list --package left-pad@^1"), "notes", "cannot tell", "hosted@sha256:")
	b.press(`nav [href="/catalogue"]`)
	b.inspect("catalogue")

	b.press(`nav [href="/tokens"]`)
	b.fill("#make [name=user]", "newcomer")
	host.contains(b.press("#make button"), "vet_")
	b.inspect("tokens")
	if page := b.reload(); strings.Count(page, "newcomer") != 1 || strings.Contains(page, "vet_") {
		t.Errorf("after a reload:\n%s", page)
	}

	for path, cause := range map[string]string{
		"/entries/77": "no entry", "/entries/1…": "cut short", "/nowhere": "no such page",
		"/catalogue?offset=x": "whole number", "/submissions/gone": "no such submission",
		"/requests/9": "no such request", "/sign-in/callback?code=old": "not set up",
	} {
		host.contains(b.open(service.url+path), cause, "You can go on to", "ada · admin")
		if b.status/100 != 4 {
			t.Errorf("%s has the status %d", path, b.status)
		}
	}
	b.inspect("failure")
	queued := service.person("author", "submitter").vet(2, args("submit https://unlisted.test/mcp")).stderr
	host.contains(b.open(regexp.MustCompile(`queued: (\S+)`).FindStringSubmatch(queued)[1]), "could not be vetted")
	b.inspect("submission")
}
