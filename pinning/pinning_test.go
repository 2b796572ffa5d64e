package pinning

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pinning/internal/pintest"
)

// emptyModule is a server that is pinned with no sandbox and no runtime.
const emptyModule = "\x00asm\x01\x00\x00\x00"

func pin(ctx context.Context, t *testing.T, targetText string) (*Pinned, error) {
	t.Helper()
	work, err := workdir.New(t.TempDir())
	pintest.Must(t, err)
	t.Cleanup(work.Close)
	return Pin(ctx, targetText, Options{Work: work, Progress: func(string) {}})
}

func TestPinAFolderAndUnpackItAgain(t *testing.T) {
	dir := pintest.Folder(t, pintest.Files{"notes/a.wasm": emptyModule, "notes/vet.lock": "{}"}) + "/notes"
	pinned, err := pin(t.Context(), t, dir)
	pintest.Must(t, err)
	got := []string{pinned.Name, pinned.Origin, pinned.Same, pinned.Dir, pinned.Command[0]}
	pintest.Equal(t, "pinned", got, []string{"notes", "folder:" + dir, dir, "/app", "/app/a.wasm"})
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(emptyModule)))
	pintest.Equal(t, "contents", pinned.Contents.Files, map[string]string{"a.wasm": hash[:16]})
	digest := sha256.Sum256([]byte("vet.source/v1\n78\n644 " + hash + " \"a.wasm\"\n"))
	pintest.Equal(t, "source digest", pinned.SourceDigest, fmt.Sprintf("sha256:%x", digest))

	cache := t.TempDir()
	var holds workdir.Holds
	defer holds.Release()
	for _, when := range []string{"at first", "after it was touched"} {
		program, err := Unpack(pinned.Image, pinned.Program, cache, &holds)
		pintest.Must(t, err)
		pintest.Equal(t, when, pintest.Read(t, program.App), pintest.Files{"a.wasm": emptyModule})
		pintest.Write(t, program.App, pintest.Files{"planted": ""})
	}
}

func TestAManifestThatPointsAtAHostedServerNamesIt(t *testing.T) {
	dir := pintest.Folder(t, pintest.Files{"vet.yaml": "name: notes\nsource: https://me:pw@a.test/mcp\n"})
	pinned, err := pin(t.Context(), t, dir)
	pintest.Must(t, err)
	got := []string{pinned.Name, pinned.Origin, pinned.Remote, pinned.Dir}
	want := []string{"notes", "remote:https://a.test/mcp", "https://me:pw@a.test/mcp", "/workspace"}
	pintest.Equal(t, "pinned", got, want)
}

func TestAConfinedPinDoesNotTellWhatFilesThereAre(t *testing.T) {
	ctx := confine.To(t.Context(), confine.Bounds{})
	dir := t.TempDir()
	for _, targetText := range []string{dir, dir + "/gone", "oci:" + dir} {
		_, err := pin(ctx, t, targetText)
		pintest.Fails(t, targetText, err, "does not read its own files")
	}
}

func TestImageCommand(t *testing.T) {
	both := v1.Config{Entrypoint: []string{"entry"}, Cmd: []string{"cmd"}}
	pintest.Equal(t, "declared", fmt.Sprint(imageCommand(both, []string{"own"})), "[own] []")
	pintest.Equal(t, "an entry point", fmt.Sprint(imageCommand(both, nil)), "[entry] [cmd]")
	pintest.Equal(t, "only a command", fmt.Sprint(imageCommand(v1.Config{Cmd: both.Cmd}, nil)), "[cmd] []")
}

func TestAnUploadHoldsTheSourceAndTheLock(t *testing.T) {
	const packageJSON = `{"dependencies": {"a": "1"}}`
	dir := pintest.Folder(t, pintest.Files{
		"package.json": packageJSON, "vet.lock": "{}", "node_modules/a/index.js": "", "state/key": "",
	})
	var archive bytes.Buffer
	name, err := PackUpload(dir, t.TempDir(), []string{dir + "/state"}, &archive)
	pintest.Must(t, err)
	received, err := ReceiveUpload(&archive, name, t.TempDir())
	pintest.Must(t, err)
	pintest.Equal(t, "files", pintest.Read(t, received), pintest.Files{"package.json": packageJSON, "vet.lock": "{}"})

	_, err = ReceiveUpload(&archive, "../up", t.TempDir())
	pintest.Fails(t, "a path as the name", err, "cannot be the name of an upload")
}
