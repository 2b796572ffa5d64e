package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheKeyCanHaveAPassphraseOrLiveInAKMS(t *testing.T) {
	c := newTurncoat(t)
	dir := t.TempDir()
	firstKey, _, _ := strings.Cut(c.vet(0, args("key list")).stdout, " ")
	withoutPassphrase := c.env
	c.env = append(c.env, "VET_KEY_PASSPHRASE=correct horse")
	inFolder(t, c.home, "cp", "keys/signing.key", dir+"/stolen.key")
	c.vet(0, args("key rotate"), "ROTATED")
	c.contains(inFolder(t, c.home, "sh", "-c", "cat keys/*.key"), "ENCRYPTED")
	c.vet(2, args("key rotate --to "+dir+"/stolen.key"), "used here before")
	c.env = withoutPassphrase
	c.vet(0, args("verify tracker"))
	c.vet(2, args("revoke tracker --reason x"), "VET_KEY_PASSPHRASE")

	vault := newUser(t)
	vault.vet(0, args("list"))
	inFolder(t, ".", "go", "build", "-o", dir+"/sigstore-kms-mock", "../testdata/kms")
	c.env = append(c.env, "PATH="+dir+":"+os.Getenv("PATH"))
	c.vet(0, args("key rotate --to mock://"+vault.home+"/keys/signing.key"))
	c.vet(0, args("key distrust "+firstKey+" --reason stolen"), "Revoked: 1 approval")
	c.vet(1, args("verify tracker"), "distrusted")
	c.vet(0, args("approve tracker --reason looked-again"))
	c.vet(0, args("verify tracker"))
	c.vet(0, args("audit verify"))
	left, _ := filepath.Glob(c.home + "/keys/*.key")
	if len(left) > 0 || read(t, c.home+"/keys/cosign.pub") != read(t, vault.home+"/keys/cosign.pub") {
		t.Errorf("it does not sign with the KMS alone: %q", left)
	}
}

func TestABackupOfARunningServiceIsRestored(t *testing.T) {
	c := newTurncoat(t)
	file := t.TempDir() + "/backup.tar"
	c.configure("service: {rescan_every: 0s}\n")
	c.serve(0)
	c.vet(0, args("backup "+file), "SAVED")
	c.vet(2, args("restore "+file), "not empty")
	spare := newUser(t)
	inFolder(t, ".", "sh", "-c", "head -c 3000000 "+file+" > "+file+".cut")
	spare.vet(2, args("restore "+file+".cut"), "not a whole backup")
	spare.vet(0, args("restore "+file), "RESTORED")
	spare.vet(0, args("verify tracker"))
	spare.vet(0, args("token list"), "admin")
	spare.contains(connect(t, spare.command("run", "tracker")).call("echo", `{"text": "restored"}`), "restored")
}

// stockTools runs in a network namespace of its own, so that neither tool can call its maker's services.
const stockTools = `set -euo pipefail
ip link set lo up
printf 'version: 0.1\nlog: {level: error}\nstorage: {filesystem: {rootdirectory: %s/store}}\n` +
	`http: {addr: "127.0.0.1:5000"}\n' "$HOME" >registry.yaml
docker-registry serve registry.yaml >/dev/null 2>&1 &
vet serve >/dev/null &
for port in 5000 8470; do timeout 60 bash -c "until curl -s 127.0.0.1:$port >/dev/null; do sleep .1; done"; done
crane auth login 127.0.0.1:8470 -u vet -p "$(vet token create puller)"
vet publish 127.0.0.1:5000/mcp
image=$(vet verify tracker | awk '$1 == "image" {print $2}')
check=(--key "$VET_HOME/keys/cosign.pub" --insecure-ignore-tlog)
for base in 127.0.0.1:8470/vet 127.0.0.1:5000/mcp; do
  at=$base/servers/tracker@$image
  cosign verify "${check[@]}" "$at" | grep vet.approval >/dev/null
  for type in cyclonedx https://vet.invalid/{report,surface,rights}/v1; do
    cosign verify-attestation "${check[@]}" --type "$type" "$at" >/dev/null;
  done
  crane export "$at" - | tar -t | grep app/server.js
  echo "verified and pulled from $base"
done
vet revoke tracker --reason compromised
vet publish 127.0.0.1:5000/mcp
for base in 127.0.0.1:8470/vet 127.0.0.1:5000/mcp; do
  cosign verify "${check[@]}" "$base/servers/tracker@$image" >/dev/null || echo "refused from $base"
done
`

func TestStockCosignAndCraneAgree(t *testing.T) {
	needPrograms(t, "cosign", "crane", "docker-registry", "unshare", "ip", "curl")
	c := newTurncoat(t)
	home := t.TempDir()
	write(t, c.config, "service: {rescan_every: 0s}\n")
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc",
		"bash", "-c", stockTools)
	cmd.Dir = home
	cmd.Env = []string{
		"HOME=" + home,
		"VET_HOME=" + c.home,
		"VET_CONFIG=" + c.config,
		"PATH=" + bin + ":/usr/sbin:" + os.Getenv("PATH"),
	}
	o := c.run(cmd)
	for _, base := range []string{"127.0.0.1:8470/vet", "127.0.0.1:5000/mcp"} {
		c.contains(fmt.Sprint(o), "verified and pulled from "+base, "refused from "+base)
	}
}
