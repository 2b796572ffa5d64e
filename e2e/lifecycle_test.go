package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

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
	c.contains(b.open(link), "Sign in with your company account")
	c.contains(b.press("#sso"),
		"May it be used", "mail-team", "api.postbox.test:443", "send_email", "admin@company.test",
		"repo:company/catalogue")
	b.fill("#decision [name=reason]", "ticket 4411")
	c.contains(b.press("#sign"), "approved by admin@company.test: ticket 4411", "Use it")
	c.job(actionScript(t), 0, append(pullRequest, "VET_MODE=check", "VET_BASE="+c.base), "Since postbox 1.0.0")

	laptop := service.person("laptop", "reader")
	keys := t.TempDir() + "/keys"
	laptop.vet(2, args("run postbox"), "no public key is trusted")
	write(t, keys, host.vet(0, args("key list")).stdout)
	running := connect(t, laptop.command("run", "postbox", "--key", keys))
	laptop.contains(running.ask("tools/list", "{}"), "Send an email.")
	laptop.contains(running.call("send_email", `{"to": 1}`), "approved schema")

	b.toggle("#revoke summary")
	b.fill("#revoke [name=reason]", "compromised")
	b.press("#revoke button")
	if status := running.await(); status != 1 {
		t.Errorf("exit status %d: %s", status, running.said())
	}
	laptop.vet(1, args("run postbox --key "+keys), "revoked")

	// Who ran this digest?
	image := regexp.MustCompile(`sha256:\w{12}`).FindString(laptop.vet(0, args("list")).stdout)
	c.contains(b.open(service.url+"/audit?user=laptop&server="+image), "run-end", "send_email")
	export := service.person("auditor", "admin").vet(0, args("audit export --user laptop --server "+image)).stdout
	service.stop()
	write(t, keys+".jsonl", export)
	laptop.vet(0, args("audit verify "+keys+".jsonl --key "+keys), "VERIFIED")
	write(t, keys+".jsonl", strings.Replace(export, "send_email", "other_tool", 1))
	laptop.vet(1, args("audit verify "+keys+".jsonl --key "+keys), "has been changed")
}
