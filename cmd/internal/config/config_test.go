package config

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	file := t.TempDir() + "/config.yaml"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("VET_CONFIG", file)
	return Load()
}

func TestTheDocumentedServiceSettingsAreTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/service.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(page))[1]
	documented, err := load(t, example)
	if err != nil {
		t.Fatal(err)
	}
	defaults, err := load(t, "{}")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(documented.Service), fmt.Sprint(defaults.Service); got != want {
		t.Errorf("the documented settings are %s, and the defaults %s", got, want)
	}
}
