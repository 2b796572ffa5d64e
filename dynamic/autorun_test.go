package dynamic

import (
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/sandbox"
)

// blockedFiles is a Guard that notes the files that it is told of.
type blockedFiles struct {
	lock  sync.Mutex
	files []string
}

func (*blockedFiles) Reach(string, netip.AddrPort) {}
func (*blockedFiles) Bind(uint16)                  {}

func (b *blockedFiles) Blocked(_, file string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.files = append(b.files, file)
}

// inProject makes some attempts in a cage that has a project at /work. It returns the project's files afterwards,
// each with its content, and what the guard heard of.
func (w wall) inProject(attempts ...attempt) (files string, blocked []string) {
	w.Helper()
	project := w.TempDir()
	err := box.WriteFiles(project, map[string]string{"/.git/config": "own", "/.vscode/mcp.json": "own"})
	if err != nil {
		w.Fatal(err)
	}
	spec := w.spec()
	spec.Mounts = []sandbox.Mount{{Host: project, Path: "/work", Access: sandbox.Writable, Granted: true}}
	spec.Autorun = autorun.Guard{Folders: []autorun.Folder{autorun.Survey(project, "/work")},
		Allowed: []string{".idea"}}
	for _, a := range attempts {
		spec.Command = append(spec.Command, a.command)
	}
	cage, err := w.NewCage(w.Context(), spec, box.Unlogged{})
	if err != nil {
		w.Fatal(err)
	}
	guard := &blockedFiles{}
	_, out, err := cage.Start(guard)
	if err != nil {
		w.Fatal(err)
	}
	output, _ := io.ReadAll(out)
	ending, stderr := cage.Close(0)
	printed := strings.Split(string(output), "\f")
	if len(printed) != len(attempts)+1 {
		w.Fatalf("the probe %s, and printed %q\n%s", ending, output, stderr)
	}
	for i, a := range attempts {
		if !strings.Contains(printed[i], a.want) {
			w.Errorf("%s printed %q, want %q", a.command, printed[i], a.want)
		}
	}
	return regularFiles(project), slices.Compact(slices.Sorted(slices.Values(guard.files)))
}

func regularFiles(folder string) string {
	var files []string
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(folder, name))
			files = append(files, name+"="+string(content))
		}
		return nil
	})
	return strings.Join(files, " ")
}

func TestWallKeepsFilesThatRunByThemselves(t *testing.T) {
	const ok = "ok"
	inEverySandbox(t, func(w wall) {
		if w.Kind == sandbox.MicroVM {
			w.Skip("it can be given no folder to write to")
		}
		files, blocked := w.inProject(
			attempt{"write /work/.mcp.json", failed},
			attempt{"mkdir /work/web/.cursor", failed},
			attempt{"write /work/.git/config", failed},
			attempt{"truncate /work/.git/config", failed},
			attempt{"remove /work/.git/config", failed},
			attempt{"mkdir /work/.git/hooks", failed},
			attempt{"rename /work/.vscode /work/moved", failed},
			attempt{"hardlink /work/.git/config /work/second", failed},
			attempt{"link .envrc /work/innocent", ok},
			attempt{"write /work/innocent", failed},
			attempt{"link ../work/.git /tmp/git", ok},
			attempt{"write /tmp/git/../.git/config", failed},
			attempt{"write /proc/self/root/work/.envrc", failed},
			attempt{"write /proc/self/task/../root/work/.envrc", failed},
			attempt{"mkdir /work/stage", ok},
			attempt{"write /work/stage/config", ok},
			attempt{"rename /work/stage /work/.git/modules", failed},
			attempt{"link ../stage /work/.git/modules", failed},
			attempt{"rename /work/stage/config /work/.git/config", failed},

			attempt{"mkdir /work/.git/objects/ab", ok},
			attempt{"write /work/.git/index.lock", ok},
			attempt{"rename /work/.git/index.lock /work/.git/index", ok},
			attempt{"hardlink /work/.git/index /work/.git/objects/ab/cd", ok},
			attempt{"mkdir /work/.vscode", ok},
			attempt{"mkdir /work/.idea", ok},
			attempt{"write /work/.idea/misc.xml", ok},
			attempt{"truncate /work/.idea/misc.xml", ok},
			attempt{"remove /work/stage", ok},
			attempt{"write /tmp/.envrc", ok},
		)
		const want = ".git/config=own .git/index=x .git/objects/ab/cd=x .idea/misc.xml= .vscode/mcp.json=own"
		if files != want {
			w.Errorf("the project holds %s", files)
		}
		if got := strings.Join(blocked, " "); got != ".cursor .envrc .git .git/config .git/hooks .mcp.json .vscode" {
			w.Errorf("the guard heard of %s", got)
		}
	})
}

func TestWallKeepsThoseFilesInARaceToo(t *testing.T) {
	w := openWall(t, testenv.Walls[0])
	files, blocked := w.inProject(attempt{"race /tmp/link /work/.git/config", "ok"})
	if !strings.Contains(files, ".git/config=own") || len(blocked) == 0 {
		t.Errorf("the project holds %s, and the guard heard of %q", files, blocked)
	}
}
