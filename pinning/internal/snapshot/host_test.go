package snapshot

import (
	"os"
	"testing"

	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/tree"
)

// written returns the files that fill writes into an empty tree.
func written(t *testing.T, fill func(*tree.Writer) error) pintest.Files {
	t.Helper()
	dir := t.TempDir()
	w, err := tree.NewWriter(dir)
	pintest.Must(t, err)
	defer w.Close()
	pintest.Must(t, fill(w))
	return pintest.Read(t, dir)
}

func TestACopyOfAHostFolderStandsAlone(t *testing.T) {
	host := pintest.Folder(t, pintest.Files{
		"shared/file":      "shared file",
		"shared/dir/a":     "shared folder",
		"shared/dir/b.exe": "unwanted",
		"lib/plain":        "plain",
		"lib/c.exe":        "unwanted",
		"lib/file":         "-> ../shared/file",
		"lib/dir":          "-> ../shared/dir",
		"lib/broken":       "-> missing",
	})
	pintest.Write(t, host, pintest.Files{"lib/sub/absolute": "-> " + host + "/lib/plain"})
	got := written(t, func(w *tree.Writer) error { return copyHostFolder(w, "usr", host+"/lib", "*.exe") })
	pintest.Equal(t, "files", got, pintest.Files{
		"usr/plain":        "plain",
		"usr/file":         "shared file",
		"usr/dir/a":        "shared folder",
		"usr/sub/absolute": "-> ../plain",
	})
}

func TestAManifestReachesOnlyPublicProgramsOfTheSystem(t *testing.T) {
	system := pintest.Folder(t, pintest.Files{"sh": "", "cat": "", "ffmpeg": "", "private": "", "unasked": ""})
	for _, name := range []string{"sh", "cat", "ffmpeg", "unasked"} {
		pintest.Must(t, os.Chmod(system+"/"+name, 0o755))
	}
	pintest.Must(t, os.Chmod(system+"/private", 0o750))
	original := programFolders
	programFolders = []string{system}
	t.Cleanup(func() { programFolders = original })

	programs, err := findPrograms([]string{"ffmpeg", "cat"})
	pintest.Must(t, err)
	pintest.Equal(t, "programs", programs, []string{system + "/cat", system + "/ffmpeg", system + "/sh"})
	_, err = findPrograms([]string{"private"})
	pintest.Fails(t, "a private program", err, `the program "private" is not in `+system)
}

func TestLibrariesGoBesideLibc(t *testing.T) {
	libraries, libcFolder := parseLdd(`/usr/bin/node:
	linux-vdso.so.1 (0x1)
	libssl.so.3 => /opt/node/lib/libssl.so.3 (0x2)
	libc.so.6 => /lib/arch/libc.so.6 (0x3)
	libgone.so => not found
	/lib64/ld.so (0x4)
/usr/bin/curl:
	libssl.so.3 => /usr/lib/arch/libssl.so.3 (0x5)
`)
	placed := map[string]string{}
	for name, file := range libraries {
		placed[libraryInLayer(name, libcFolder)] = file
	}
	pintest.Equal(t, "libraries", placed, map[string]string{
		"usr/lib/arch/libssl.so.3": "/opt/node/lib/libssl.so.3",
		"usr/lib/arch/libc.so.6":   "/lib/arch/libc.so.6",
		"usr/lib64/ld.so":          "/lib64/ld.so",
	})
}

func TestAProgramKeepsItsOwnBuildOfALibraryBesideTheSystems(t *testing.T) {
	libraries, _ := parseLdd(`/usr/bin/curl:
	libssl.so.3 => /lib/arch/libssl.so.3 (0x1)
	libLLVM.so => /usr/lib/llvm/bin/../lib/libLLVM.so (0x2)
/opt/conda/bin/node:
	libssl.so.3 => /opt/conda/bin/../lib/libssl.so.3 (0x3)
`)
	pintest.Equal(t, "libraries", libraries, map[string]string{
		"libssl.so.3":          "/lib/arch/libssl.so.3",
		"libLLVM.so":           "/usr/lib/llvm/bin/../lib/libLLVM.so",
		"/usr/lib/libssl.so.3": "/opt/conda/bin/../lib/libssl.so.3",
	})
}

func TestNodeIsCopiedWithItsNpmButNotItsTokens(t *testing.T) {
	host := pintest.Folder(t, pintest.Files{
		"bin/node":                            "node",
		"lib/node_modules/npm/bin/npm-cli.js": "npm",
		"lib/node_modules/npm/npmrc":          "a token",
	})
	npmFolder, err := findNpm(host + "/bin/node")
	pintest.Must(t, err)
	node := hostNode{executable: host + "/bin/node", npmFolder: npmFolder}
	pintest.Equal(t, "files", written(t, node.copyFiles), pintest.Files{
		"usr/bin/node": "node",
		"usr/bin/npm":  "-> ../lib/node_modules/npm/bin/npm-cli.js",
		"usr/bin/npx":  "-> ../lib/node_modules/npm/bin/npx-cli.js",

		"usr/lib/node_modules/npm/bin/npm-cli.js": "npm",
	})
}

func TestPythonIsCopiedWithPipButNotTheHostsPackages(t *testing.T) {
	host := pintest.Folder(t, pintest.Files{
		"python":                        "python",
		"lib/os.py":                     "os",
		"lib/sitecustomize.py":          "the host's",
		"lib/lib-dynload/_ssl.so":       "ssl",
		"lib/lib-dynload/_tkinter.so":   "tk",
		"lib/site-packages/private.py":  "the host's",
		"lib/site-packages/pip/main.py": "pip",
	})
	python := hostPython{
		Name:      "python3.12",
		Program:   host + "/python",
		Library:   host + "/lib",
		LibFolder: "lib64",
		Pip:       host + "/lib/site-packages/pip",
	}
	pintest.Equal(t, "native modules", python.nativeModules(), []string{host + "/lib/lib-dynload/_ssl.so"})
	pintest.Equal(t, "files", written(t, python.copyFiles), pintest.Files{
		"usr/bin/python3.12":                       "python",
		"usr/bin/python3":                          "-> python3.12",
		"usr/bin/python":                           "-> python3.12",
		"usr/lib64/python3.12/os.py":               "os",
		"usr/lib64/python3.12/lib-dynload/_ssl.so": "ssl",
		"usr/share/pip/pip/main.py":                "pip",
	})
}

func TestInstalledPythonsAreListedNewestFirst(t *testing.T) {
	home := pintest.CleanHost(t, pintest.Files{
		"bin/python3.9":                         "",
		"bin/python3.14-config":                 "",
		"relative/python3.15":                   "",
		".pyenv/versions/3.12.1/bin/python3.12": "",
	})
	t.Chdir(home)
	t.Setenv("PATH", home+"/bin:relative")
	pintest.Equal(t, "installed", installedInterpreters("python"), []installed{
		{executable: home + "/.pyenv/versions/3.12.1/bin/python3.12", version: "3.12", line: 12},
		{executable: home + "/bin/python3.9", version: "3.9", line: 9},
	})

	t.Setenv("VET_PYTHON", "/opt/python")
	pintest.Equal(t, "others, when the user has chosen", len(installedInterpreters("python")), 0)
	pintest.Equal(t, "default, when the user has chosen", DefaultPython(), "/opt/python")
}
