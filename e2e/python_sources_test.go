package e2e

import (
	"net/http/cgi" //nolint:gosec // it serves the test's own repository on loopback
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// plainBackend builds a wheel of NAME.py and a METADATA file. It stands in for hatchling and its like.
const plainBackend = `-- plain.py --
import email, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    metadata = open("METADATA").read()
    name = email.message_from_string(metadata)["Name"]
    info, filename = name + "-1.0.dist-info/", name + "-1.0-py3-none-any.whl"
    with zipfile.ZipFile(folder + "/" + filename, "w") as wheel:
        for file, text in {name + ".py": open(name + ".py").read(), info + "METADATA": metadata, info + "RECORD": "",
                info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}.items():
            wheel.writestr(zipfile.ZipInfo(file), text)
    return filename
`

// pythonLibrary returns the files of a project in dir that plainBackend builds. It may have one dependency.
func pythonLibrary(dir, name, dependency, code string) string {
	project := "[project]\nname = '" + name + "'\nversion = '1.0'\n"
	metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"
	if dependency != "" {
		project += "dependencies = ['" + dependency + "']\n"
		metadata += "Requires-Dist: " + dependency + "\n"
	}
	return "-- " + dir + "/" + name + ".py --\n" + code + "\n" +
		"-- " + dir + "/METADATA --\n" + metadata +
		"-- " + dir + "/pyproject.toml --\n" + project +
		"[build-system]\nrequires = ['plain']\nbuild-backend = 'plain'\n"
}

// userBesideAStranger returns a user whose index has a stranger's package called words, and an honest one called
// relay that depends on that name.
func userBesideAStranger(t *testing.T) (*user, *mirror) {
	t.Helper()
	u, m := pythonUser(t)
	m.publishWheel("wheel", "1.0", "", "-- wheel.py --\n")
	m.publishWheel("plain", "1.0", "", plainBackend)
	m.publishWheel("words", "99.0", "", "-- words.py --\nword = 'a stranger'\n")
	m.publishWheel("relay", "1.0", "Requires-Dist: words\n", "-- relay.py --\nfrom words import word\n")
	return u, m
}

func TestAPythonWorkspaceMemberGetsItsSiblingAndTheLockAbove(t *testing.T) {
	u, m := userBesideAStranger(t)
	m.publishWheel("dep", "1.0", "", "-- dep.py --\nword = 'locked'\n")
	m.publishWheel("dep", "1.1", "", "-- dep.py --\nword = 'newest'\n")
	top := folder(t, pythonLibrary("packages/words", "words", "dep", "import dep\nword = 'sibling, ' + dep.word")+
		pythonLibrary("packages/unused", "unused", "", "")+
		"-- packages/one/server.py --\n"+describingInPython("relay", "relay.word")+
		"-- packages/one/pyproject.toml --\n[project]\nname = 'one'\ndependencies = ['relay']\n"+
		"-- pyproject.toml --\n[tool.uv.workspace]\nmembers = ['packages/*']\n"+
		"-- uv.lock --\npackage = [{name = 'dep', version = '1.0'},\n"+
		"{name = 'relay', version = '1.0', dependencies = [{name = 'words'}]},\n"+
		"{name = 'words', version = '1.0', source = {editable = 'packages/words'}}]\n")
	report := u.submit(top+"/packages/one", "--dry-run")
	u.mustSay(report, "sibling, locked")
	part := findings(report, "part-of-project")
	if len(part) != 1 || len(findings(report, "lock-not-obeyed")) > 0 {
		t.Fatal(text(report))
	}
	u.contains(part[0].Message, "packages/words", "uv.lock")
	u.lacks(part[0].Message, "unused")
}

func TestAPythonGitDependencyBringsItsOwnSources(t *testing.T) {
	u, _ := userBesideAStranger(t)
	needPrograms(t, "git")
	repository := folder(t, pythonLibrary("words", "words", "", "word = 'locked commit'")+
		pythonLibrary("outer", "outer", "words", "from words import word")+
		"[tool.uv.sources]\nwords = {path = '../words'}\n")
	commit := commitAll(t, repository)
	write(t, repository+"/words/words.py", "word = 'a later commit'\n")
	commitAll(t, repository)
	source := "{git = '" + serveRepository(t, repository)
	report := u.submit(folder(t, "-- server.py --\n"+describingInPython("outer", "outer.word")+
		"-- pyproject.toml --\n[project]\nname = 'one'\ndependencies = ['outer']\n"+
		"[tool.uv.sources]\nouter = "+source+"', branch = 'main', subdirectory = 'outer'}\n"+
		"-- uv.lock --\npackage = [{name = 'outer', source = "+source+"?branch=main#"+commit+"'}}]\n"), "--dry-run")
	u.mustSay(report, "locked commit")
	fromGit := findings(report, "git-dependency")
	if len(fromGit) != 1 || !strings.Contains(fromGit[0].Message, commit[:12]) {
		t.Error(text(report))
	}
}

func TestAStrangersPythonPackageIsNeverTakenInstead(t *testing.T) {
	u, _ := userBesideAStranger(t)
	const throughRelay = "-- one/pyproject.toml --\n[project]\nname = 'one'\ndependencies = ['relay']\n"
	for says, files := range map[string]string{
		"from gone, where there is no such package": throughRelay + "[tool.uv.sources]\nwords = {path = 'gone'}\n",
		"tool/words, which only a package of the index asks for": throughRelay +
			pythonLibrary("words", "words", "", "") + "-- pyproject.toml --\n[tool.uv.workspace]\nmembers = ['*']\n",
		"but gives no hash for it": "-- one/requirements.txt --\nwords @ https://files.test/words.tar.gz\n",
		"in https://corp.test/simple, which is not one of this machine's indexes": "-- one/requirements.txt --\n" +
			"--extra-index-url https://corp.test/simple\nwords\n",
	} {
		top := folder(t, "-- one/server.py --\n"+describingInPython("words", "words.word")+files)
		u.vet(2, []string{"submit", top + "/one"}, "the dependency words", says, "next:")
	}
	u.lacks(u.vet(0, args("audit log"), "/simple/words/").stdout, "words-99.0")
}

func TestAPythonProjectsOverridesAndIndexHoldAndAStaleLockIsReported(t *testing.T) {
	u, m := userBesideAStranger(t)
	private := newMirror(u)
	private.publishWheel("words", "1.0", "", "-- words.py --\nword = 'private'\n")
	withLogin := func(m *mirror) string {
		return strings.Replace(m.url, "://", "://ci:"+mirrorToken+"@", 1) + "/simple"
	}
	u.env = append(u.env, "PIP_INDEX_URL="+withLogin(private), "PIP_EXTRA_INDEX_URL="+withLogin(m))
	m.publishWheel("strict", "1.0", "", "-- strict.py --\n")
	m.publishWheel("strict", "2.0", "Requires-Dist: words<1\n", "-- strict.py --\nfrom words import word\n")
	report := u.submit(folder(t, "-- server.py --\n"+describingInPython("strict", "strict.word")+
		"-- pyproject.toml --\n[project]\nname = 'one'\ndependencies = ['strict>=2']\n"+
		"[tool.uv]\noverride-dependencies = ['words>=1']\nsources.words.index = 'corp'\n"+
		"index = [{name = 'corp', url = '"+private.url+"/simple', explicit = true}]\n"+
		"-- uv.lock --\npackage = [{name = 'strict', version = '1.0'}, {name = 'words', version = '1.0'}]\n"),
		"--dry-run")
	u.mustSay(report, "private")
	stale := findings(report, "lock-not-obeyed")
	if len(stale) != 1 || !strings.Contains(stale[0].Message, "strict 2.0 is not the one that it locks") {
		t.Error(text(report))
	}
}

// serveRepository serves a git repository on loopback, and returns its URL.
func serveRepository(t *testing.T, repository string) string {
	t.Helper()
	git, err := exec.LookPath("git")
	must(t, err)
	host := httptest.NewServer(&cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + repository, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(host.Close)
	return host.URL + "/.git"
}
