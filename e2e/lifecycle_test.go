package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is one tab of a headless Chromium that can reach only loopback.
type browser struct {
	*testing.T
	tab context.Context // it is how chromedp names a tab
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	needPrograms(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
	)
	program, quit := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(program)
	t.Cleanup(func() {
		closeTab()
		quit()
	})
	must(t, chromedp.Do(tab))
	return &browser{T: t, tab: tab}
}

// load takes some steps that lead to another page, and returns its text.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) string {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, steps...)
	must(b.T, err)
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
	must(b.T, err)
	return text
}

func TestFromAPullRequestToARevocation(t *testing.T) {
	c := newCatalogue(t)
	idp := newProvider(t)
	host := &user{T: t, home: t.TempDir(), env: slices.Clone(c.env)}
	port := freePort(host)
	host.configureMachine(fmt.Sprintf(`service:
  rescan_every: 0s
  sign_in: {issuer: %q, audience: vet, roles: [{role: admin, claims: {groups: security}}, {role: reader}]}
  ci:
    - issuer: %[1]q
      audience: http://127.0.0.1:%d
      roles: [{role: submitter, claims: {sub: "repo:company/catalogue:ref:refs/heads/main"}},
              {role: reader, claims: {sub: "repo:company/*"}}]
`, idp.url, port))
	service := host.serve(port)
	c.env = append(c.env, "VET_REGISTRY="+service.url, "VET_TARGETS=servers/mail")
	pullRequest := idp.job("repo:company/catalogue:pull_request")
	main := idp.job("repo:company/catalogue:ref:refs/heads/main")

	// The pull request is checked with no secret, and can submit nothing.
	write(t, c.dir+"/servers/mail/vet.yaml", "source: npm:postbox@1.0.0\nowner: mail-team\n")
	c.job(actionScript(t), 0, append(pullRequest, "VET_MODE=check", "VET_BASE="+c.base), "NEEDS REVIEW")
	c.job(actionScript(t), 1, append(pullRequest, "VET_MODE=merge"), "needs the role submitter")
	for _, claims := range []map[string]any{
		{"aud": service.url, "sub": "repo:stranger/company/x"},
		{"aud": "https://other.test", "sub": "repo:company/x"},
		{"aud": service.url, "sub": "repo:company/x", "exp": time.Now().Add(-time.Hour).Unix()},
	} {
		c.job("vet list", 2, []string{"VET_TOKEN=" + idp.token(claims)}, "set VET_TOKEN")
	}
	reports := c.job(actionScript(t), 0, append(main, "VET_MODE=merge"), "Its review page")
	link := regexp.MustCompile(`http://\S+/entries/\d+`).FindString(read(t, reports+"/vet.json"))

	b := newBrowser(t)
	c.contains(b.load(chromedp.Navigate(link)), "Sign in with your company account")
	c.contains(b.load(chromedp.Click("#sso")),
		"NEEDS REVIEW", "mail-team", "api.postbox.test:443", "send_email", "admin@company.test",
		"repo:company/catalogue")
	c.contains(b.load(chromedp.SendKeys("#approve input[name=reason]", "ticket 4411\r")),
		"by admin@company.test: ticket 4411", "Use it")
	c.job(actionScript(t), 0, append(pullRequest, "VET_MODE=check", "VET_BASE="+c.base), "Since postbox 1.0.0")

	laptop := service.person("laptop", "reader")
	keys := t.TempDir() + "/keys"
	laptop.vet(2, args("run postbox"), "no public key is trusted")
	write(t, keys, host.vet(0, args("key list")).stdout)
	running := connect(t, laptop.command("run", "postbox", "--key", keys))
	laptop.contains(running.ask("tools/list", "{}"), "Send an email.")
	laptop.contains(running.call("send_email", `{"to": 1}`), "approved schema")

	b.load(chromedp.Click("#revoke summary"), chromedp.SendKeys("#revoke input[name=reason]", "compromised\r"))
	if status := running.await(); status != 1 {
		t.Errorf("exit status %d: %s", status, running.said())
	}
	laptop.vet(1, args("run postbox --key "+keys), "revoked")

	// Who ran this digest?
	image := regexp.MustCompile(`sha256:\w{12}`).FindString(laptop.vet(0, args("list")).stdout)
	c.contains(b.load(chromedp.Navigate(service.url+"/audit?user=laptop&server="+image)), "run-end", "send_email")
	export := service.person("auditor", "admin").vet(0, args("audit export --user laptop --server "+image)).stdout
	service.stop()
	write(t, keys+".jsonl", export)
	laptop.vet(0, args("audit verify "+keys+".jsonl --key "+keys), "VERIFIED")
	write(t, keys+".jsonl", strings.Replace(export, "send_email", "other_tool", 1))
	laptop.vet(1, args("audit verify "+keys+".jsonl --key "+keys), "has been changed")
}
