package e2e

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/e2e/testenv"
)

// onNode is the chart on a node, installed twice as docs/kubernetes.md advises.
type onNode struct {
	*node
	postgres        *testenv.Postgres
	people          *provider
	url, gatewayURL string
	storeURL        string
	values          string // the file of those that both releases have
	author, admin   *user
}

// The values that set the two releases apart. The node has two processors, so the pods ask for less than usual.
const (
	serviceValues = `
worker: {enabled: false}
gateway: {enabled: false}`
	sandboxesValues = `
service: {enabled: false}
worker: {resources: {requests: {cpu: 100m}}}
gateway: {resources: {requests: {cpu: 100m}}}`
)

func installOnNode(t *testing.T) *onNode {
	n := newNode(t)
	c := &onNode{node: n, postgres: testenv.NewPostgres(t), people: newProviderAt(t, n.host)}
	c.url = c.ingress("service", "vet-service")
	c.gatewayURL = c.ingress("sandboxes", "vet-gateway")
	endpoint, credentials := startMinIO(t)
	c.storeURL = n.host(proxyTo(func() string { return strings.TrimPrefix(endpoint, "http://") }))
	database := n.forward(c.postgres.Socket())
	variables := func(role string) []string {
		return append(slices.Clone(credentials), fmt.Sprintf("VET_DATABASE=postgres://%s@%s/postgres", role, database))
	}
	n.vet(0, args("key list"))
	c.values = n.file(fmt.Sprintf(`
url: %s
store: {endpoint: %q}
authorities: [%q]
gateway: {url: %q, issuer: %q, keys: [%q]}
config: {policy: {rules: {shadowed-tool: info, imitated-name: info}}}
network: {ingress: [{from: [{ipBlock: {cidr: %s/32}}]}], backends: %s, company: %s}
`, c.url, c.storeURL, n.company.PEM, c.gatewayURL, c.people.url, read(t, n.home+"/keys/cosign.pub"),
		nodeAddress, egressTo(database, c.storeURL), egressTo(c.url, c.people.url)))
	n.addVolumes(3)
	t.Cleanup(n.describeIfFailed) // before the pods' backends end

	c.addNamespace("service", "restricted")
	n.do("kubectl --namespace service create secret generic vet-keys --from-file", n.home+"/keys")
	c.addSecret("service", "vet-service", variables("vet"))
	c.helm("service", serviceValues)
	logs := n.do("kubectl --namespace service logs --tail -1 --selector app.kubernetes.io/component=service")
	c.admin = c.holderOf(regexp.MustCompile(`vet_\S+`).FindString(logs))
	c.author = c.holderOf(c.newToken("author", "submitter"))
	c.addSecret("service", "vet-rescan", []string{"VET_TOKEN=" + c.newToken("rescan", "admin")})
	c.postgres.Run("psql", "-c", "CREATE ROLE vet_worker LOGIN; "+documentedGrants(t))

	c.addNamespace("sandboxes", "privileged")
	c.addSecret("sandboxes", "vet-worker", variables("vet_worker"))
	c.addSecret("sandboxes", "vet-gateway", []string{"VET_TOKEN=" + c.newToken("gateway", "reader")})
	c.helm("sandboxes", sandboxesValues)
	return c
}

// egressTo returns a NetworkPolicy's rules for some addresses or URLs, all of which are the node's.
func egressTo(hosts ...string) string {
	var ports []string
	for _, host := range hosts {
		ports = append(ports, "{port: "+host[strings.LastIndex(host, ":")+1:]+"}")
	}
	return fmt.Sprintf("[{to: [{ipBlock: {cidr: %s/32}}], ports: [%s]}]", nodeAddress, strings.Join(ports, ", "))
}

// ingress stands in for an Ingress controller, and returns the URL at which a Service is then reached.
func (c *onNode) ingress(namespace, service string) string {
	clusterIP := func() string {
		return c.do("kubectl get service --output jsonpath={.spec.clusterIP} --namespace", namespace, service)
	}
	return c.host(proxyTo(sync.OnceValue(clusterIP)))
}

func (c *onNode) addNamespace(name, level string) {
	c.do("kubectl create namespace", name)
	c.do("kubectl label namespace", name, "pod-security.kubernetes.io/enforce="+level)
}

func (c *onNode) addSecret(namespace, name string, variables []string) {
	c.do("kubectl create secret generic", name, "--namespace", namespace,
		"--from-env-file", c.file(strings.Join(variables, "\n")))
}

// helm installs or upgrades a release, and waits until its pods are ready.
func (c *onNode) helm(namespace, values string) {
	c.Helper()
	c.do("helm upgrade --install vet --wait --timeout 3m", chart, "--namespace", namespace,
		"--values", c.file(requiredValues), "--values", c.values, "--values", c.file(values))
}

func (c *onNode) holderOf(token string) *user {
	u := newUser(c.T)
	u.env = []string{"VET_REGISTRY=" + c.url, "VET_TOKEN=" + token, "SSL_CERT_FILE=" + c.file(c.company.PEM)}
	return u
}

func (c *onNode) newToken(name, role string) string {
	return c.do("kubectl --namespace service exec vet-service-0 -- vet token create", name, "--role", role)
}

// callThroughGateway signs a person in, and has the official client call a server's tool.
func (c *onNode) callThroughGateway(server, tool string) string {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(c.company.PEM))
	token := c.people.token(map[string]any{"aud": c.gatewayURL, "sub": "7", "email": "dana@corp.test"})
	signedIn := &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), Base: transport}
	session := sdkSession(c.T, &mcp.StreamableClientTransport{
		Endpoint:   c.gatewayURL + "/mcp/" + server,
		HTTPClient: &http.Client{Transport: signedIn},
	}, nil)
	defer func() { _ = session.Close() }()
	return sdkCall(c.T, session, tool, nil)
}

// checkNetworkPolicies has pods try what they may reach, and what they may not.
func (c *onNode) checkNetworkPolicies() {
	const couldNotConnect = "exit code 7"
	unlisted := c.host(http.NotFoundHandler())
	replica := c.do("kubectl --namespace service get pod vet-service-0 --output jsonpath={.status.podIP}")
	for _, try := range []struct {
		from, to  string
		isAllowed bool
	}{
		{"deployment/vet-worker", c.storeURL, true},
		{"deployment/vet-worker", unlisted, false},
		{"deployment/vet-worker", "http://" + replica + ":8470", false},
		{"vet-gateway-0", c.url, true},
		{"vet-gateway-0", c.storeURL, false},
	} {
		curl := "exec --namespace sandboxes " + try.from + " -- curl --cacert /etc/vet/authorities.pem -m 20 " + try.to
		o := c.run(exec.Command("kubectl", args(curl)...))
		if try.isAllowed && o.status != 0 || !try.isAllowed && !strings.Contains(o.stderr, couldNotConnect) {
			c.Errorf("from %s to %s: exit status %d\n%s", try.from, try.to, o.status, o.stderr)
		}
	}
}

// submitAmidAnUpgrade has helm replace every pod while folders are being submitted.
func (c *onNode) submitAmidAnUpgrade(count int) {
	const changed = "\nconfig: {service: {requests_per_second: 500}, policy: {limits: {start: 31s}}}"
	var submitting errgroup.Group
	for n := range count {
		line := args(fmt.Sprint("submit --name folder-", n, " ", folder(c.T, describing(fmt.Sprint(n)))))
		submitting.Go(func() error {
			if o := c.author.run(c.author.command(line...)); o.status != 0 {
				return fmt.Errorf("folder %d: exit status %d\n%s%s", n, o.status, o.stdout, o.stderr)
			}
			return nil
		})
	}
	c.helm("sandboxes", sandboxesValues+changed)
	c.helm("service", serviceValues+changed)
	c.do("kubectl --namespace service rollout status statefulset vet-service --timeout 3m")
	must(c.T, submitting.Wait())
}

func TestTheChartWorksOnANode(t *testing.T) {
	const count = 10
	c := installOnNode(t)
	c.checkNetworkPolicies()
	report := c.author.submit(folder(t, describing("1")), "--name", "one")
	c.mustPass(report)
	if report.Sandbox != "gvisor" {
		t.Errorf("a worker used the %s sandbox", report.Sandbox)
	}
	c.author.vet(1, args("submit ../testdata/examples/notes-hostile"))
	c.contains(c.callThroughGateway("one", "work"), "ok")

	c.do("kubectl --namespace service create job tonight --from cronjob/vet-rescan")
	c.do("kubectl --namespace service wait --for condition=Complete job/tonight --timeout 3m")

	c.submitAmidAnUpgrade(count)
	const signatures = `SELECT count(*) || ' ' || count(DISTINCT subject) FROM audit
		WHERE subject LIKE 'folder-%' AND record LIKE '%"kind":"approved"%'`
	if got := strings.TrimSpace(c.postgres.Run("psql", "-Atc", signatures)); got != fmt.Sprint(count, count) {
		t.Errorf("signatures, and folders signed: %s, want %d of each", got, count)
	}
	c.admin.vet(0, args("audit verify"))
	c.contains(c.callThroughGateway("folder-0", "work"), "ok")
	restarts := c.do("kubectl get pods --all-namespaces --output jsonpath={..restartCount}")
	if strings.Trim(restarts, "0 ") != "" {
		t.Errorf("containers were restarted: %s", restarts)
	}
}
