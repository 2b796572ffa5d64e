package runtimes

import (
	"strings"
	"testing"
)

func TestWhatNamesARuntime(t *testing.T) {
	for text, isValid := range map[string]bool{
		"node@22": true, "node@22.11.0": true, "python@3.13": true, "python@3.13.1": true, "": true,
		"node": false, "node@": false, "python@3": false, "python@3.13.1.2": false, "ruby@3": false, "node@22;x": false,
	} {
		spec, err := Parse(text)
		if (err == nil) != isValid || isValid && spec.String() != text {
			t.Errorf("%q: got %q, %v", text, spec, err)
		}
	}
}

func TestASpecCoversWholeNumbers(t *testing.T) {
	spec := Spec{Name: Python, Version: "3.1"}
	for version, want := range map[string]bool{"3.1": true, "3.1.4": true, "3.13.0": false} {
		if spec.Covers(version) != want {
			t.Errorf("%s: want %t", version, want)
		}
	}
}

func TestWhichProgramsAServerMissed(t *testing.T) {
	for text, want := range map[string]string{
		"/bin/sh: 1: kubectl: not found":                                        "kubectl",
		"Error: spawnSync helm ENOENT; please install jq":                       "helm jq",
		"[Errno 2] No such file or directory: 'ffmpeg'":                         "ffmpeg",
		"No pandoc was found":                                                   "pandoc",
		"Chromium distribution 'chrome' is not found at /opt/google/chrome":     Browser,
		"Could not find Google Chrome executable":                               Browser,
		"sh: 1: miner: not found":                                               "",
		"No such file or directory: 'git/config'; the file .git is not found":   "",
		"Uses kubectl and Chrome. The page that you asked for could not be had": "",
	} {
		if got := strings.Join(MissedIn(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAKnownOrAnAskedForPackageComesFromCondaForge(t *testing.T) {
	for text, want := range map[string]string{
		"kubectl": "kubernetes-client", "conda:kubectl@1.33": "kubernetes-client", "conda:yq": "yq", "yq": "",
	} {
		program, err := ParseProgram(text)
		if err != nil || program.CondaPackage() != want {
			t.Errorf("%s: got %+v, %v", text, program, err)
		}
	}
	for _, text := range []string{"/bin/sh", "conda:--file", "conda:other::yq", ""} {
		if _, err := ParseProgram(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestFaultySources(t *testing.T) {
	for want, sources := range map[string]Sources{
		"is not a runtime":   {Images: map[string]string{"node": "images.test/node:22"}},
		"images: node@22":    {Images: map[string]string{"node@22": "Not An Image"}},
		"an http or https":   {CondaChannel: "conda-forge"},
		"must hold no login": {CondaChannel: "https://me:secret@conda.test"},
	} {
		if err := sources.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", sources, err)
		}
	}
}
