package dynamic

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	containers "github.com/docker/docker/api/types/container"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/docker"
	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
)

// journal notes the start and the end of each sandbox.
type journal struct {
	sync.Mutex
	lines   []string
	endings []sandbox.Ending
}

func (j *journal) SandboxStarted(task string, _ sandbox.Limits) {
	j.Lock()
	defer j.Unlock()
	j.lines = append(j.lines, "start "+task)
}

func (j *journal) SandboxEnded(task string, ending sandbox.Ending) {
	j.Lock()
	defer j.Unlock()
	j.lines = append(j.lines, "end "+task+": "+string(ending.Reason))
	j.endings = append(j.endings, ending)
}

func TestWallOutlastsNoProcess(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		marker := fmt.Sprint("orphan-of-", os.Getpid(), w.Name(), ".")
		log := &journal{}
		if result, err := w.Logged(log).Run(w.Context(), w.spec("orphan "+marker)); err != nil || !result.Succeeded() {
			w.Fatal(err, result)
		}
		if left := testenv.ProcessesWith(marker); len(left) > 0 {
			w.Errorf("still running: %q", left)
		}
		if got := strings.Join(log.lines, "; "); got != "start probe; end probe: exited" {
			w.Errorf("the journal heard %q", got)
		}
	})
}

// This test runs a second copy of itself, which holds a sandbox, and kills that copy.
func TestWallLeavesNothingWhenVetIsKilled(t *testing.T) {
	inEverySandbox(t, func(w wall) {
		if isTheCopy := os.Getenv(workVariable) != ""; isTheCopy {
			holdSandbox(w)
			return
		}
		folder := w.TempDir()
		awaitGone(w, killHolder(w, folder), folder)
		if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), folder) {
			w.Errorf("a mount is left:\n%s", mounts)
		}
	})
}

// holdSandbox is what the process that is to be killed does.
func holdSandbox(w wall) {
	running, printed := w.launch(w.spec("write /tmp/new", "sleep"), box.Unlogged{})
	fmt.Println("holding:", printed)
	<-running.Ended()
}

// killHolder starts a process that works in a folder, and kills it once its sandbox is running.
// It returns the ids of the processes and containers that the sandbox was made of.
func killHolder(w wall, folder string) []string {
	holder := exec.Command(os.Args[0], "-test.run="+w.Name()+"$")
	holder.Env = append(os.Environ(), probesVariable+"="+built, workVariable+"="+folder)
	output, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		w.Fatal(err)
	}
	said, _ := bufio.NewReader(output).ReadString('\n')
	parts := append(testenv.Descendants(holder.Process.Pid), containersIn(w, folder)...)
	_ = holder.Process.Kill()
	_ = holder.Wait()
	if !strings.HasPrefix(said, "holding: ok") || len(parts) == 0 {
		w.Fatalf("it said %q, and its sandbox was made of %q", said, parts)
	}
	return parts
}

// awaitGone fails the test unless some processes and containers are all gone within a minute.
func awaitGone(w wall, parts []string, folder string) {
	began := time.Now()
	for len(parts) > 0 {
		parts = slices.DeleteFunc(parts, func(part string) bool {
			return !testenv.IsRunning(part) && !slices.Contains(containersIn(w, folder), part)
		})
		if time.Since(began) > time.Minute {
			w.Fatalf("these are left: %q", parts)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// containersIn returns the ids of the Docker containers whose own folders are under one.
func containersIn(w wall, folder string) []string {
	if w.Kind != sandbox.Docker {
		return nil
	}
	all, err := testenv.Docker(w).ContainerList(w.Context(), containers.ListOptions{All: true})
	if err != nil {
		w.Fatal(err)
	}
	var ids []string
	for _, c := range all {
		if strings.HasPrefix(c.Labels[docker.Label], folder) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}
