package e2e

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/e2e/testenv"
)

var wholeCluster = flag.Bool("cluster", false, "try the Helm chart on an API server and Prometheus, and at full size")

const (
	chart = "../deploy/helm/vet"
	// requiredValues are those that have no default, with every part switched on.
	requiredValues = `
image: images.test/vet:1
url: https://vet.corp.test
store: {url: s3://vet/blobs}
gateway: {enabled: true, url: "https://mcp.corp.test", issuer: "https://login.corp.test", keys: [key]}
rescan: {schedule: "17 2 * * *"}
network:
  ingress: [{from: [{podSelector: {matchLabels: {app: proxy}}}]}]
  backends: [{to: [{ipBlock: {cidr: 10.1.0.0/24}}]}]
`
)

// kubeObject has the fields that the tests read, of any kind of object.
type kubeObject struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Replicas    int
		Template    podTemplate
		JobTemplate struct {
			Spec struct{ Template podTemplate }
		} `yaml:"jobTemplate"`
	}
}

type podTemplate struct{ Spec podSpec }

type podSpec struct {
	HasToken   *bool  `yaml:"automountServiceAccountToken"`
	Account    string `yaml:"serviceAccountName"`
	Containers []podContainer
	Volumes    []struct {
		Name   string
		Secret struct {
			Name string `yaml:"secretName"`
		}
	}
}

type podContainer struct {
	Args    []string
	Env     []struct{ Name, Value string }
	EnvFrom []struct {
		Secret struct{ Name string } `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Resources struct{ Limits map[string]string }
	Security  struct {
		IsReadOnly bool `yaml:"readOnlyRootFilesystem"`
	} `yaml:"securityContext"`
	Probe struct {
		Get struct{ Path string } `yaml:"httpGet"`
	} `yaml:"startupProbe"`
}

// release is what the chart renders, by each object's kind and name, as in "Deployment vet-worker".
type release map[string]kubeObject

// pod returns the pod of a part, such as "worker".
func (r release) pod(part string) podSpec {
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		if found, isThere := r[kind+" vet-"+part]; isThere {
			return found.Spec.Template.Spec
		}
	}
	return r["CronJob vet-"+part].Spec.JobTemplate.Spec.Template.Spec
}

// helmTemplate renders the chart with the required values, and others laid over them.
func helmTemplate(t *testing.T, values string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir+"/required.yaml", requiredValues)
	write(t, dir+"/own.yaml", values)
	out, err := exec.Command("helm", "template", "vet", chart, "--kube-version", "1.34.0",
		"--values", dir+"/required.yaml", "--values", dir+"/own.yaml").CombinedOutput()
	return string(out), err
}

func renderChart(t *testing.T, values string) release {
	t.Helper()
	text, err := helmTemplate(t, values)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	rendered := release{}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var next kubeObject
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			return rendered
		}
		must(t, err)
		rendered[next.Kind+" "+next.Metadata.Name] = next
	}
}

func TestTheChartGivesOnlyTheServiceTheKey(t *testing.T) {
	t.Parallel()
	needPrograms(t, "helm")
	rendered := renderChart(t, "")
	for _, part := range []string{"service", "worker", "gateway", "rescan"} {
		pod := rendered.pod(part)
		hasKey := strings.Contains(fmt.Sprint(pod.Volumes), "vet-keys")
		if hasKey != (part == "service") {
			t.Errorf("%s has the key: %t", part, hasKey)
		}
		container := pod.Containers[0]
		isBounded := container.Resources.Limits["cpu"] != "" && container.Resources.Limits["memory"] != ""
		if pod.HasToken == nil || *pod.HasToken || !container.Security.IsReadOnly || !isBounded {
			t.Errorf("%s has a token, a writable root or no limits: %+v", part, pod)
		}
		if _, isThere := rendered["NetworkPolicy vet-"+part]; !isThere {
			t.Errorf("%s has no network policy", part)
		}
	}
}

func TestTheChartGivesEveryPodTheAuthoritiesAndOnlyItsOwnAccount(t *testing.T) {
	t.Parallel()
	needPrograms(t, "helm")
	rendered := renderChart(t, `{authorities: ["one\ntwo", three], service: {serviceAccountName: signer}}`)
	for part, account := range map[string]string{"service": "signer", "worker": "", "gateway": "", "rescan": ""} {
		pod := rendered.pod(part)
		authorities := rendered["ConfigMap vet-"+part].Data["authorities.pem"]
		isTrusted := strings.Contains(fmt.Sprint(pod.Containers[0].Env), "{SSL_CERT_DIR /etc/vet}")
		if authorities != "one\ntwo\nthree" || !isTrusted || pod.Account != account {
			t.Errorf("%s has the authorities %q, and the pod %+v", part, authorities, pod)
		}
	}
}

func TestTheChartNamesAValueThatIsMissing(t *testing.T) {
	t.Parallel()
	needPrograms(t, "helm")
	for name, values := range map[string]string{
		"image":            `image: ""`,
		"store.url":        `store: {url: ""}`,
		"gateway.keys":     `gateway: {keys: []}`,
		"network.backends": `network: {backends: []}`,
	} {
		if out, err := helmTemplate(t, values); err == nil || !strings.Contains(out, name+" is required") {
			t.Errorf("without %s: %v\n%.300s", name, err, out)
		}
	}
}

// apiServer is a kube-apiserver with no nodes.
type apiServer struct {
	*user
	flags []string // with which kubectl reaches it
}

func newAPIServer(t *testing.T) apiServer {
	u := &user{T: t}
	dir := t.TempDir()
	etcd := fmt.Sprint("http://127.0.0.1:", freePort(t))
	startProgram(t, exec.Command("etcd", "--data-dir", dir+"/etcd", "--unsafe-no-fsync", "--listen-client-urls", etcd,
		"--advertise-client-urls", etcd, "--listen-peer-urls", fmt.Sprint("http://127.0.0.1:", freePort(t))))
	pair, ca := certifyLoopback(t)
	token := rand.Text()
	write(t, dir+"/tokens", token+",admin,admin,system:masters\n")
	port := fmt.Sprint(freePort(t))
	startProgram(t, exec.Command("kube-apiserver", "--etcd-servers", etcd, "--token-auth-file", dir+"/tokens",
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--secure-port", port, "--tls-cert-file", pair, "--tls-private-key-file", pair,
		"--service-account-issuer", "https://cluster.test", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-key-file", pair, "--service-account-signing-key-file", pair))
	server := apiServer{user: u, flags: []string{
		"--server", "https://127.0.0.1:" + port, "--certificate-authority", ca, "--token", token,
		"--cache-dir", dir + "/cache",
	}}
	eventually(t, "it was ready", func() bool { return server.kubectl("", "get --raw /readyz").status == 0 })
	return server
}

func (s apiServer) kubectl(input, line string) outcome {
	cmd := exec.Command("kubectl", append(args(line), s.flags...)...)
	cmd.Stdin = strings.NewReader(input)
	return s.run(cmd)
}

// apply stores a release in a new namespace, and returns what Pod Security at some level has against its pods.
func (s apiServer) apply(namespace, level, values string) string {
	s.Helper()
	rendered, err := helmTemplate(s.T, values)
	must(s.T, err)
	label := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace",
		"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/warn": %q}}}`, namespace, level)
	s.kubectl(label, "apply -f -")
	applied := s.kubectl(rendered, "apply --validate=strict -f - --namespace "+namespace)
	if applied.status != 0 {
		s.Fatal(applied.stderr)
	}
	return applied.stderr
}

func TestTheChartIsAcceptedByAnAPIServer(t *testing.T) {
	if !*wholeCluster {
		t.Skip("make cluster runs this")
	}
	testenv.NeedPrograms(t, "helm", "kubectl", "kube-apiserver", "etcd")
	server := newAPIServer(t)
	const withoutSandboxes = "{worker: {enabled: false}, gateway: {enabled: false}}"
	if warnings := server.apply("service", "restricted", withoutSandboxes); warnings != "" {
		t.Errorf("the service and the re-scan are not restricted: %s", warnings)
	}
	warnings := server.apply("whole", "restricted", `
ingress: {enabled: true}
monitoring: {dashboard: true, otlpEndpoint: "http://collector.test"}
worker: {runtimeClassName: kata, scaling: {enabled: true}}
sandboxProfiles:
  seccomp: {type: Localhost, localhostProfile: vet.json}
  appArmor: {type: Localhost, localhostProfile: vet}
`)
	const onlyProc = `Warning: would violate PodSecurity "restricted:latest": procMount ` +
		`(container "vet" must not set securityContext.procMount to "Unmasked")` + "\n"
	if warnings != onlyProc {
		t.Errorf("workers and the gateway need more than an unmasked /proc: %s", warnings)
	}
	server.contains(server.apply("defaults", "baseline", ""), "procMount", "seccompProfile", "AppArmor")
}
