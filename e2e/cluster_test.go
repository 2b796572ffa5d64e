package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/e2e/testenv"
)

// cluster stands in for a kubelet: it runs the chart's pods as processes, beside PostgreSQL and MinIO.
type cluster struct {
	*user
	release  release
	secrets  map[string][]string // the variables in each, by its name
	postgres *testenv.Postgres

	lock     sync.Mutex
	replicas []string // the addresses to which the proxy passes requests, in turn
}

// pod is one machine, with the command that the chart gives it.
type pod struct {
	*user
	*daemon
	args           []string
	address, probe string
}

// newPod fills a part's volumes and variables. Its port becomes a free one on loopback.
func (c *cluster) newPod(part string) *pod {
	container := c.release.pod(part).Containers[0]
	root := c.TempDir()
	p := &pod{user: &user{T: c.T}, address: fmt.Sprint("127.0.0.1:", freePort(c)), probe: container.Probe.Get.Path}
	for _, mount := range container.Mounts {
		must(c.T, os.MkdirAll(root+mount.Path, 0o700))
		switch mount.Name {
		case "config":
			write(c.T, root+mount.Path+"/config.yaml", c.release["ConfigMap vet-"+part].Data["config.yaml"])
		case "keys":
			must(c.T, os.CopyFS(root+mount.Path, os.DirFS(c.home+"/keys")))
		}
	}
	p.env = slices.Clone(c.secrets[container.EnvFrom[0].Secret.Name])
	for _, variable := range container.Env {
		value := variable.Value
		if strings.HasPrefix(value, "/") {
			value = root + value
		}
		p.env = append(p.env, variable.Name+"="+value)
	}
	for _, argument := range container.Args {
		p.args = append(p.args, regexp.MustCompile(`^:\d+$`).ReplaceAllString(argument, p.address))
	}
	return p
}

func (p *pod) start() { p.daemon = p.startDaemon(p.args...) }

func (p *pod) awaitProbe() {
	p.Helper()
	eventually(p, p.args[0]+" answered its probe", func() bool { return answers("http://" + p.address + p.probe) })
}

func answers(url string) bool {
	response, err := http.Get(url)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// newProxy returns the URL of a proxy that takes the ready replicas in turn, so no two requests in a row meet the same.
func (c *cluster) newProxy() string {
	var turn atomic.Int64
	choose := func(r *httputil.ProxyRequest) {
		c.lock.Lock()
		replicas := c.replicas
		c.lock.Unlock()
		r.Out.URL.Scheme = "http"
		for range replicas {
			r.Out.URL.Host = replicas[int(turn.Add(1))%len(replicas)]
			if answers("http://" + r.Out.URL.Host + "/readyz") {
				return
			}
		}
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: choose})
	c.Cleanup(proxy.Close)
	return proxy.URL
}

// startMinIO returns the endpoint of a store with the bucket "vet", and the variables that sign in to it.
func startMinIO(t *testing.T) (endpoint string, credentials []string) {
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/vet", 0o700))
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	minio := exec.Command("minio", "server", "--address", address, dir)
	minio.Env = []string{
		"HOME=" + t.TempDir(), "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		"MINIO_ROOT_USER=vet", "MINIO_ROOT_PASSWORD=only-for-tests",
	}
	startProgram(t, minio)
	eventually(t, "MinIO was ready", func() bool { return answers("http://" + address + "/minio/health/cluster") })
	return "http://" + address, []string{
		"AWS_ACCESS_KEY_ID=vet", "AWS_SECRET_ACCESS_KEY=only-for-tests", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// startProgram starts a program that is killed when the test ends.
func startProgram(t *testing.T, cmd *exec.Cmd) {
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

func (c *cluster) count(query string) string {
	return strings.TrimSpace(c.postgres.Run("psql", "-Atc", query))
}

// installation is a cluster with all of its pods running.
type installation struct {
	*cluster
	services, workers []*pod
	author, admin     *user
	people            *provider
}

// installChart follows docs/kubernetes.md. The sandbox is the native one, since gVisor takes several times as long.
func installChart(t *testing.T) *installation {
	c := &cluster{user: newUser(t), postgres: testenv.NewPostgres(t)}
	c.vet(0, args("key list"))
	url := c.newProxy()
	people := newProvider(t)
	endpoint, credentials := startMinIO(t)
	c.release = renderChart(t, fmt.Sprintf(`
url: %s
store: {endpoint: %q}
worker: {replicas: 3}
gateway: {issuer: %q, keys: [%q]}
config:
  service: {requests_per_second: 1000}
  policy: {sandbox: {minimum: shared-kernel, use: native}, rules: {shadowed-tool: info, imitated-name: info}}
`, url, endpoint, people.url, read(t, c.home+"/keys/cosign.pub")))
	database := func(role string) []string { return []string{"VET_DATABASE=" + c.postgres.URL(role, "postgres")} }
	c.secrets = map[string][]string{
		"vet-service": slices.Concat(credentials, database("vet")),
		"vet-worker":  slices.Concat(credentials, database("vet_worker")),
	}
	all := &installation{cluster: c, people: people}
	all.services = c.startPods("service", c.release["StatefulSet vet-service"].Spec.Replicas)
	c.lock.Lock()
	c.replicas = []string{all.services[0].address, all.services[1].address}
	c.lock.Unlock()
	if printed := all.services[0].said() + all.services[1].said(); strings.Count(printed, "first admin") != 1 {
		t.Errorf("not just one replica made the first admin:\n%s", printed)
	}
	c.postgres.Run("psql", "-c", "CREATE ROLE vet_worker LOGIN; "+documentedGrants(t))
	all.workers = c.startPods("worker", c.release["Deployment vet-worker"].Spec.Replicas)

	first := &served{daemon: all.services[0].daemon, url: url}
	all.author = first.person("author", "submitter")
	all.admin = first.person("boss", "admin")
	c.secrets["vet-rescan"] = all.admin.env[1:]
	c.secrets["vet-gateway"] = first.person("gateway", "reader").env[1:]
	return all
}

// startPods starts the replicas of a part all at once.
func (c *cluster) startPods(part string, replicas int) []*pod {
	var pods []*pod
	for range replicas {
		pods = append(pods, c.newPod(part))
	}
	for _, p := range pods {
		p.start()
	}
	for _, p := range pods {
		p.awaitProbe()
	}
	return pods
}

// servesAGoodCall takes a server from its folder to a client of the gateway, and has it re-scanned and revoked.
func (i *installation) servesAGoodCall() {
	const reachesOut = "-- server.js --\nrequire('./mcp').serve({name: 'news', tools: {latest: {description: " +
		"'Gets the news.', run: () => fetch('https://api.news.test/').then(() => 'online', () => 'offline')}}})\n"
	i.author.vet(3, args("submit --name news "+folder(i.T, reachesOut)))
	i.admin.vet(0, args("approve news --drop network=api.news.test:443 --reason offline"))
	job := i.newPod("rescan")
	job.vet(0, job.args, "news")

	gateway := i.startPods("gateway", 1)[0]
	token := i.people.token(map[string]any{"aud": "https://mcp.corp.test", "sub": "7", "email": "dana@corp.test"})
	client := sdkSession(i.T, overHTTP("http://"+gateway.address+"/mcp/news", token), nil)
	i.contains(sdkCall(i.T, client, "latest", nil), "offline")
	eventually(i, "the call was in the service's log", func() bool {
		return i.count(`SELECT count(*) FROM audit WHERE record LIKE '%"kind":"violation"%'`) != "0"
	})
	i.admin.vet(0, args("revoke news --reason done"))
	eventually(i, "the gateway heard of the revocation", func() bool {
		_, err := client.ListTools(i.Context(), nil)
		return err != nil
	})
}

// submitAmidFailures submits folders while replicas and workers are killed, stopped and started again.
func (i *installation) submitAmidFailures(count int) {
	var submitting errgroup.Group
	submitting.SetLimit(8)
	submit := func(n int) error {
		line := args(fmt.Sprint("submit --name folder-", n, " ", folder(i.T, describing(fmt.Sprint(n)))))
		o := i.author.run(i.author.command(line...))
		if o.status == 2 && strings.Contains(o.stderr, "502") { // its replica was killed before it had queued the task
			o = i.author.run(i.author.command(line...))
		}
		if o.status != 0 {
			return fmt.Errorf("folder %d: exit status %d\n%s%s", n, o.status, o.stdout, o.stderr)
		}
		return nil
	}
	victims := []*pod{i.workers[0], i.services[0], i.workers[1], i.services[1], i.workers[2]}
	for n := range count {
		submitting.Go(func() error { return submit(n) })
		if spacing := max(count/20, 1); n%spacing != 0 || n < 8 {
			continue
		}
		victim := victims[0]
		victims = append(victims[1:], victim)
		if victim == i.workers[2] {
			victim.stop()
		} else {
			victim.kill()
		}
		victim.start()
		victim.awaitProbe()
	}
	must(i.T, submitting.Wait())
}

func TestTheChartsCommandsDecideEachSubmissionOnceAmidFailures(t *testing.T) {
	t.Parallel()
	needPrograms(t, "helm", "minio", "node")
	count := 13
	if *wholeCluster {
		count = 200
	}
	i := installChart(t)
	i.servesAGoodCall()

	i.submitAmidFailures(count)
	eventually(t, "the queue was empty", func() bool {
		return i.count("SELECT count(*) FROM tasks WHERE state != 'done'") == "0"
	})
	queued := i.count("SELECT count(*) - 1 FROM tasks WHERE actor != ''")
	const decisions = `SELECT count(*) || ' ' || count(DISTINCT entry) FROM audit
		WHERE entry > 1 AND record LIKE '%"kind":"approved"%'`
	got := i.count("SELECT count(DISTINCT name) - 1 || ' ' || count(*) - 1 FROM entries") + " " + i.count(decisions)
	if want := fmt.Sprint(count, " ", queued, " ", queued, " ", queued); got != want {
		t.Errorf("names, entries, signatures and entries signed: %s, want %s", got, want)
	}
	t.Log("names, entries, signatures and entries signed:", got)
	for range i.services {
		i.admin.vet(0, args("audit verify"))
		i.admin.vet(0, args("verify folder-10"))
	}
}
