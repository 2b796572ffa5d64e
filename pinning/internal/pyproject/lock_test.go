package pyproject

import (
	"strings"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
)

func TestEachLockGivesVersionsAndHashes(t *testing.T) {
	const entry = "[[package]]\nname = 'My_Lib'\nversion = '1.0'\n"
	for file, text := range map[string]string{
		"uv.lock":           entry + "wheels = [{hash = 'sha256:aa'}]",
		"server.py.lock":    entry + "sdist = {hash = 'sha256:aa'}",
		"poetry.lock":       entry + "[metadata.files]\nMy_Lib = [{hash = 'sha256:aa'}]",
		"pdm.lock":          entry + "dependencies = ['mcp>=1']\nfiles = [{hash = 'sha256:aa'}]",
		"pylock.toml":       "[[packages]]\nname = 'my-lib'\nversion = '1.0'\nwheels = [{hashes = {sha256 = 'aa'}}]",
		"Pipfile.lock":      `{"default": {"my-lib": {"version": "==1.0", "hashes": ["sha256:aa"]}}}`,
		"requirements.lock": "-e file:.\nmy-lib==1.0 \\\n    --hash=sha256:aa\n    # via app\n",
	} {
		project := readApp(t, pintest.Files{"app/" + file: text})
		pintest.Equal(t, file, project.Locks[0].Constraints(linux), []string{"my-lib==1.0"})
		pintest.Equal(t, file, project.LockedHashes("my-lib", linux), []string{"aa"})
		pintest.Equal(t, file+" as the only list", project.Requirements, []string{"my-lib"})
	}
}

func TestALockWithSeveralVersionsOfAPackage(t *testing.T) {
	project := readApp(t, pintest.Files{"app/uv.lock": `package = [
		{name = "a", version = "1", resolution-markers = ["python_full_version < '3.11'"]},
		{name = "a", version = "2", resolution-markers = ["os_name == 'nt'", "python_full_version == '3.12.*'"]},
		{name = "b", version = "1.10+cpu"}, {name = "b", version = "1.9"}]`})
	pintest.Equal(t, "constraints", project.Locks[0].Constraints(linux), []string{"a==2", "b<=1.10"})
}

func TestALockPinsABranchOnlyWhileTheProjectAsksForIt(t *testing.T) {
	for branch, commit := range map[string]string{"main": "ab", "other": ""} {
		project := readApp(t, pintest.Files{
			"app/pyproject.toml": "[tool.uv.sources]\n" +
				"lib = {git = 'https://git.test/lib.git', branch = '" + branch + "'}",
			"app/uv.lock": "package = [{name = 'lib', source = {git = 'https://git.test/lib?branch=main#ab'}}]",
		})
		pintest.Equal(t, branch, project.SourceOf("lib", linux).Commit, commit)
	}
}

func TestMarkers(t *testing.T) {
	environment := linux
	environment.Extras = []string{"pdf-export"}
	for marker, want := range map[string]bool{
		`sys_platform == "win32"`:                                     false,
		`python_version < "3.9"`:                                      false,
		`"arm" in platform_machine`:                                   false,
		`sys_platform not in "win32 darwin"`:                          true,
		`extra == "PDF_export"`:                                       true,
		`extra == "cli"`:                                              false,
		`os_name == "nt" and extra == "cli" or os_name == "posix"`:    true,
		`os_name == "nt" and (extra == "cli" or os_name == "posix")`:  false,
		`platform_release == "cannot be known, so the source counts"`: true,
		`os_name == "nt" and (`:                                       true,
	} {
		pintest.Equal(t, marker, environment.Holds(marker), want)
	}
}

func TestOnlyPackagesOfTheIndexMayBeRequired(t *testing.T) {
	for _, requirement := range []string{"mcp", "zope.tarball", `mcp[cli] (>=1.2,<2) ; os_name == "posix"`} {
		pintest.Fails(t, requirement, CheckRequirements([]string{requirement}), "")
	}
	for _, requirement := range []string{"a @ https://files.test/a", "./a", "-e a", "a-1.tar.gz", "a.whl[x]"} {
		pintest.Fails(t, requirement, CheckRequirements([]string{requirement}), "is not a package of the index")
	}
}

func TestOverridesAreWrittenIntoMetadata(t *testing.T) {
	project := readApp(t, pintest.Files{
		"app/pyproject.toml": "[tool.uv]\noverride-dependencies = ['a==2']\nexclude-dependencies = ['b']",
	})
	untouched := Metadata("Name: lib\r\nRequires-Dist: c (<2)\r\n\r\nRequires-Dist: a")
	pintest.Equal(t, "untouched", untouched.Replaced(project.Overridden), untouched)

	metadata := Metadata("Name: lib\nRequires-Dist: A<2; extra == 'x'\nRequires-Dist: b\nRequires-Dist: c\n\nAbout")
	want := []string{"Name: lib", `Requires-Dist: a==2; extra == "x"`, "Requires-Dist: c", "", "About"}
	pintest.Equal(t, "replaced", strings.Split(string(metadata.Replaced(project.Overridden)), "\n"), want)
}
