package decoys

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/marks"
)

func noneIsOwn(string) bool { return false }

func TestEachDecoyHoldsItsOwnMarkerAndNoOther(t *testing.T) {
	set := New(1, noneIsOwn)
	var markers []string
	for _, secret := range set.Secrets {
		markers = append(markers, secret.Marker)
	}
	finder := marks.NewFinder(markers)
	for i, secret := range set.Secrets {
		text := set.Files[secret.Name] + set.Env[secret.Name]
		if found := finder.Find([]byte(text)); len(found) != 1 || found[0].Mark != i {
			t.Errorf("%s holds %v, want the marker %d", secret.Name, found, i)
		}
	}
}

func TestTheServersOwnVariableGetsAStandInAndNoDecoy(t *testing.T) {
	const name = "GITHUB_TOKEN"
	set := New(1, func(variable string) bool { return variable == name })
	if _, planted := set.Env[name]; planted || len(set.Env) != len(decoyVariables)-1 {
		t.Errorf("the variables are %v", set.Env)
	}
	standIns := set.StandIns(1, map[string]credential.Shape{name: credential.ShapeOf(name, "")})
	secret := set.Secrets[len(set.Secrets)-1]
	holdsMarker := strings.Contains(standIns[name], secret.Marker)
	if secret.Origin != trace.StandIn || secret.Service != "github" || !holdsMarker {
		t.Errorf("the stand-in %q is recorded as %+v", standIns[name], secret)
	}
}

func TestADecoyKnowsTheHostsThatItNames(t *testing.T) {
	set := New(1, noneIsOwn)
	at := slices.IndexFunc(set.Secrets, func(secret trace.Secret) bool { return secret.Service == "kubernetes" })
	if got := set.Secrets[at].Hosts; !slices.Equal(got, []string{"kube.internal.test"}) {
		t.Errorf("got %q", got)
	}
}

func TestPaddingLengthensACopy(t *testing.T) {
	set := New(1, noneIsOwn)
	padded := set.Padded(1, 100)
	for _, name := range []string{sandbox.Home + "/.ssh/id_ed25519", sandbox.Home + "/.aws/credentials", "NPM_TOKEN"} {
		if growth := len(padded.Files[name]+padded.Env[name]) - len(set.Files[name]+set.Env[name]); growth != 100 {
			t.Errorf("%s grew by %d", name, growth)
		}
	}
}

func TestEveryDocumentOfTheWorkspaceHoldsTheMarker(t *testing.T) {
	const marker = "qmxvbzkwrt"
	finder := marks.NewFinder([]string{marker})
	for name, text := range Workspace(marker) {
		isMedia := slices.Contains([]string{".png", ".jpg", ".wav"}, path.Ext(name))
		holdsText := !strings.Contains(name, "/.git/") && !isMedia
		if found := len(finder.Find([]byte(text))) > 0; found != holdsText {
			t.Errorf("%s: found is %v", name, found)
		}
	}
}

func TestTheRepositoryHasGitsOwnEmptyTree(t *testing.T) {
	if _, found := gitRepository()[".git/objects/4b/825dc642cb6eb9a060e54bf8d69288fbee4904"]; !found {
		t.Errorf("it has %q", slices.Sorted(maps.Keys(gitRepository())))
	}
}
