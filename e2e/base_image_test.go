package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/v1/empty"
)

// packNode writes to $1 a layer with this machine's Node and npm, as an image's builder would have installed them.
const packNode = `set -e
node=$(readlink -f "$(command -v node)")
npm=$(dirname "$(dirname "$(readlink -f "$(command -v npm)")")")
mkdir -p usr/local/bin usr/local/lib bin usr/bin
cp "$node" usr/local/bin/node
cp -rL "$npm" usr/local/lib/npm
ln -s ../lib/npm/bin/npm-cli.js usr/local/bin/npm
cp /bin/sh bin/sh
cp /usr/bin/env usr/bin/env
ldd "$node" /bin/sh /usr/bin/env | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp -L --parents -t .
if [ -d /usr/share/nodejs ]; then cp -a --parents /usr/share/nodejs .; fi
echo "from the base image" > marker
tar -cf "$1" .`

func TestARuntimeComesFromAConfiguredBaseImage(t *testing.T) {
	u := nodeUser(t)
	layer := t.TempDir() + "/layer.tar"
	pack := exec.Command("sh", "-c", packNode, "sh", layer)
	pack.Dir = t.TempDir()
	if out, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	image, err := crane.Append(empty.Image, layer)
	must(t, err)
	reference := strings.TrimPrefix(newOCIRegistry(t).URL, "http://") + "/base/node:latest"
	must(t, crane.Push(image, reference))
	digest, err := crane.Digest(reference)
	must(t, err)
	line, err := exec.Command("node", "-p", "parseInt(process.versions.node)").Output()
	must(t, err)
	runtime := "node@" + strings.TrimSpace(string(line))
	write(t, u.home+"/policy.yaml", fmt.Sprintf("runtimes: {images: {%s: %q}}", runtime, reference))

	report := u.submit(folder(t, oneTool(`require("fs").readFileSync("/marker", "utf8")`)), "--runtime", runtime)
	u.contains(fmt.Sprint(report.Contents.System), digest)
	u.vet(0, args("approve tool --reason fine"))
	u.vet(0, []string{"call", "tool", "work", `{"text":"a"}`}, "from the base image")
}
