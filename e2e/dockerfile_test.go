package e2e

import (
	"strings"
	"testing"

	images "github.com/docker/docker/api/types/image"
	"github.com/google/go-containerregistry/pkg/crane"

	"vet.invalid/vet/e2e/testenv"
)

// fetchingServer is a Go server that says what is in the file "fetched".
// With two arguments, it saves a URL as a file instead.
const fetchingServer = `import ("io"; "net/http"; "os")
func init() {
	if len(os.Args) != 3 { return }
	response, err := http.Get(os.Args[1])
	if err != nil || response.StatusCode != 200 { os.Exit(1) }
	body, _ := io.ReadAll(response.Body)
	_, ignored := os.Stat("/srv/ignored")
	if len(body) > 0 && ignored != nil { os.WriteFile(os.Args[2], []byte("a package"), 0o644) }
	os.Exit(0)
}
func fetched() string { text, _ := os.ReadFile("/srv/fetched"); return string(text) }`

func TestADockerfileIsBuiltWithOnlyThePackageProxy(t *testing.T) {
	daemon := testenv.Docker(t)
	u := userBehind(t, dockerWall)
	newMirror(u).publishNpm(`{"name": "words", "version": "1.0.0"}`, "")
	program := compiled(t, goServer(fetchingServer, "fetched()"), dockerWall.Kind) + "/server"
	base := strings.TrimPrefix(newOCIRegistry(t).URL, "http://") + "/team/base:1"
	must(t, crane.Push(imageOf(t, read(t, program)), base))
	withDownload := func(address string) string {
		return folder(t, "-- .dockerignore --\nignored\n-- ignored --\n-- Dockerfile --\n"+
			"ARG BASE="+base+"\nFROM $BASE AS base\nFROM scratch\nCOPY --from=base /srv /srv\nCOPY . /srv\n"+
			`RUN --mount=type=cache,target=/c ["/srv/server", "`+address+`", "/srv/fetched"]`+"\n"+
			`CMD ["/srv/server"]`+"\n")
	}

	dir := withDownload("http://127.0.0.1:4873/words/-/words-1.0.0.tgz")
	first := u.submit(dir, "--name", "one")
	u.mustSay(first, "a package")
	u.vet(0, args("call one work"))
	if again := u.submit(dir+"/Dockerfile", "--dry-run"); again.Digests.Source != first.Digests.Source {
		t.Errorf("the source digest was %s, and then %s", first.Digests.Source, again.Digests.Source)
	}
	u.vet(2, []string{"submit", withDownload("https://files.test/a")}, "files.test:443", "submit the image as oci:REF")

	left, err := daemon.ImageList(t.Context(), images.ListOptions{All: true})
	must(t, err)
	for _, image := range left {
		if image.Labels["vet.build"] != "" {
			t.Errorf("the daemon still has %s", image.ID)
		}
	}
}
