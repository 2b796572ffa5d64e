package container

import (
	"fmt"
	"os"
	"testing"
)

func TestOnlyAJobThatResolvesNamesStartsWithCapabilities(t *testing.T) {
	for want, resolvesNames := range map[string]bool{
		"{[/.init stdin] 7 8 []}": false,
		"{[/.init network 7:8 stdin] 0 0 [CAP_DAC_OVERRIDE CAP_NET_ADMIN CAP_SETGID CAP_SETPCAP CAP_SETUID]}": true,
	} {
		plan := &Plan{User: 7, Group: 8, ResolvesNames: resolvesNames}
		if got := fmt.Sprint(plan.Start("stdin")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnImageMayNotRedirectTheFirstProgram(t *testing.T) {
	plain := t.TempDir()
	linked := t.TempDir()
	if err := os.Symlink("/data/other", linked+InitPath); err != nil {
		t.Fatal(err)
	}
	if err := checkInitPath([]string{plain}); err != nil {
		t.Error(err)
	}
	if checkInitPath([]string{plain, linked}) == nil {
		t.Error("the link was accepted")
	}
}
