package gvisor

import (
	"context"
	"debug/buildinfo"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	howToInstall = "install vet from a release, which has a current one, or with make install"
	// lifeYears is how long a release counts as current. gVisor mends its faults only in new ones.
	lifeYears = 2
)

// findRunsc returns the runsc that came with vet, or else the one on the PATH.
func findRunsc() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if shipped, err := exec.LookPath(filepath.Join(filepath.Dir(self), "runsc")); err == nil {
		return shipped, nil
	}
	onPath, err := exec.LookPath("runsc")
	if err != nil {
		return "", errors.New("runsc is not installed\n  next: " + howToInstall)
	}
	return onPath, nil
}

// versionOf returns a version such as "release-20260223.0". One that go install has built names only its module's.
func versionOf(ctx context.Context, runsc string) (string, error) {
	if built, err := buildinfo.ReadFile(runsc); err == nil && releaseDate.MatchString(built.Main.Version) {
		return built.Main.Version, nil
	}
	output, err := exec.CommandContext(ctx, runsc, "--version").Output()
	if err != nil {
		return "", err
	}
	firstLine, _, _ := strings.Cut(string(output), "\n")
	return strings.TrimPrefix(firstLine, "runsc version "), nil
}

var releaseDate = regexp.MustCompile(`20\d{6}`)

// whyOutdated says why a version of runsc is no boundary to rely on, or returns "".
func whyOutdated(version string, now time.Time) string {
	released, err := time.Parse("20060102", releaseDate.FindString(version))
	if err != nil {
		return "this runsc does not say how old it is\n  next: " + howToInstall
	}
	if released.AddDate(lifeYears, 0, 0).Before(now) {
		return "this runsc is from " + released.Format("January 2006") + ", and lacks the fixes made since\n" +
			"  next: " + howToInstall
	}
	return ""
}
