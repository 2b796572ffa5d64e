package e2e

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/network/authority"
)

var releaseImage = flag.String("release-image", "", "run the Helm chart on a kubelet, with the image in this `file`")

// nodeAddress is the node's own, in a network namespace that has no route. Pods reach all else there.
const nodeAddress = "10.99.0.1"

// node is a Kubernetes cluster of one node, and the company around it.
type node struct {
	*user
	dir     string
	company *authority.Authority // which vouches for all of its hosts
}

func newNode(t *testing.T) *node {
	if *releaseImage == "" {
		t.Skip("make node runs this")
	}
	if os.Getpid() != 1 {
		t.Fatal("this changes the network and the mounts, so it needs the namespaces that make node gives it")
	}
	testenv.NeedPrograms(t, "helm", "kubectl", "kubelet", "etcd", "containerd", "runc", "minio")
	testenv.NeedPrograms(t, "kube-router", "iptables", "ipset")
	company, err := authority.New("Example")
	must(t, err)
	n := &node{user: newUser(t), dir: os.Getenv("VET_NODE_FOLDER"), company: company}
	if o := n.run(exec.Command("./start-node", n.dir, nodeAddress, n.saveImages())); o.status != 0 {
		t.Fatalf("the node did not start:\n%s%s", o.stdout, o.stderr)
	}
	t.Setenv("KUBECONFIG", n.dir+"/kubeconfig")
	return n
}

// saveImages writes an archive with the release's image, and one that only holds a pod's namespaces open.
func (n *node) saveImages() string {
	release, err := crane.Load(*releaseImage)
	must(n.T, err)
	pause, err := mutate.Config(release, v1.Config{Entrypoint: []string{"/usr/bin/sleep", "infinity"}, User: "65535"})
	must(n.T, err)
	archive := n.dir + "/images.tar"
	images := map[string]v1.Image{"images.test/vet:1": release, "images.test/pause:1": pause}
	must(n.T, crane.MultiSave(images, archive))
	return archive
}

func (n *node) describeIfFailed() {
	if !n.Failed() {
		return
	}
	for _, line := range []string{
		"get pods --all-namespaces",
		"get events --all-namespaces --field-selector type=Warning,reason!=MissingClusterDNS",
		"logs --namespace service --selector app.kubernetes.io/name=vet --prefix",
		"logs --namespace sandboxes --selector app.kubernetes.io/name=vet --prefix",
	} {
		n.Log(n.run(exec.Command("kubectl", args(line)...)).stdout)
	}
}

// do runs a command that must succeed, and returns its output.
func (n *node) do(line string, more ...string) string {
	n.Helper()
	words := append(args(line), more...)
	o := n.run(exec.Command(words[0], words[1:]...))
	if o.status != 0 {
		n.Fatalf("%s: %s%s", line, o.stdout, o.stderr)
	}
	return strings.TrimSpace(o.stdout)
}

// file returns the path of a new file with some text.
func (n *node) file(text string) string {
	path := n.TempDir() + "/file"
	write(n.T, path, text)
	return path
}

// addVolumes offers folders of the node to whoever claims one.
func (n *node) addVolumes(count int) {
	const volume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-%d}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  local: {path: %s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}`
	for i := range count {
		folder := fmt.Sprint(n.dir, "/disk-", i)
		must(n.T, os.Mkdir(folder, 0o755))
		n.do("kubectl apply -f", n.file(fmt.Sprintf(volume, i, folder)))
	}
}

func (n *node) listen() net.Listener {
	listener, err := net.Listen("tcp", nodeAddress+":0")
	must(n.T, err)
	n.Cleanup(func() { _ = listener.Close() })
	return listener
}

// host serves HTTPS to pods, with a certificate of the company's, and returns its URL.
func (n *node) host(handler http.Handler) string {
	certificate, err := n.company.Certify(nodeAddress)
	must(n.T, err)
	server := &httptest.Server{
		Listener: n.listen(),
		Config:   &http.Server{Handler: handler},
		TLS:      &tls.Config{Certificates: []tls.Certificate{*certificate}},
	}
	server.StartTLS()
	return server.URL
}

// proxyTo passes each request on to a plain HTTP server, on a connection of its own and with the Host that it had.
func proxyTo(address func() string) http.Handler {
	return &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: address()})
			r.Out.Host = r.In.Host
		},
	}
}

// forward lets pods reach a Unix socket, and returns the address at which they can.
func (n *node) forward(socket string) string {
	listener := n.listen()
	go func() {
		for {
			pod, err := listener.Accept()
			if err != nil {
				return
			}
			go joinTo(pod, socket)
		}
	}()
	return listener.Addr().String()
}

func joinTo(pod net.Conn, socket string) {
	defer pod.Close()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, pod)
		_ = server.Close()
	}()
	_, _ = io.Copy(pod, server)
}
