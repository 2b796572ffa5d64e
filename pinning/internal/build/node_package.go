package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
)

// nodePackage is a package.json.
type nodePackage struct {
	name, version, description string
	main                       string
	programs                   any // "bin": one file, or a map from each program's name to its file
	scripts                    map[string]string
	devDependencies            map[string]any
	fields                     map[string]json.RawMessage // all of them, undecoded
}

// nodePackage reads the package.json in a folder. If it cannot, it returns an empty one with the error.
func (a App) nodePackage(dir string) (nodePackage, error) {
	var pkg nodePackage
	if err := a.readJSON(path.Join(dir, "package.json"), &pkg.fields); err != nil {
		return nodePackage{}, err
	}
	pkg.decodeField("name", &pkg.name)
	pkg.decodeField("version", &pkg.version)
	pkg.decodeField("description", &pkg.description)
	pkg.decodeField("main", &pkg.main)
	pkg.decodeField("bin", &pkg.programs)
	pkg.decodeField("scripts", &pkg.scripts)
	pkg.decodeField("devDependencies", &pkg.devDependencies)
	return pkg, nil
}

// decodeField reads a field by its exact name, as npm does. It ignores one of an odd type, which old packages have.
func (p nodePackage) decodeField(name string, into any) {
	_ = json.Unmarshal(p.fields[name], into)
}

// hasDependencies reports whether npm would install anything besides the development dependencies.
func (p nodePackage) hasDependencies() bool {
	for _, name := range []string{"dependencies", "optionalDependencies", "peerDependencies", "workspaces"} {
		if strings.Contains(string(p.fields[name]), `"`) { // a list or a map that names something
			return true
		}
	}
	return false
}

// outsideSpec matches https://files.test/a.tgz, git+ssh://git.test/a, github:acme/a, and its short form acme/a#v1.
var outsideSpec = regexp.MustCompile(`^(https?|git|git\+\w+|github|gitlab|bitbucket|gist):|^[\w-]+/[\w.-]+(#.*)?$`)

// outsideRegistry returns the URLs and repositories that some fields depend on, without their credentials.
// npm is made to ask the registry for those too, so the proxy cannot tell them.
func (p nodePackage) outsideRegistry(fields ...string) []string {
	var outside []string
	for _, field := range fields {
		var specs map[string]string
		p.decodeField(field, &specs)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			if outsideSpec.MatchString(specs[name]) {
				outside = append(outside, launch.WithoutCredentials(specs[name]))
			}
		}
	}
	return outside
}

// bin returns the file of the program that is most likely the server, if the package declares any.
func (p nodePackage) bin() string {
	if file, isSingle := p.programs.(string); isSingle {
		return file
	}
	files, _ := p.programs.(map[string]any)
	server := chooseProgram(slices.Collect(maps.Keys(files)), path.Base(p.name))
	file, _ := files[server].(string)
	return file
}

// installScripts returns what npm would run at some events of installing the package in dir.
func (a App) installScripts(dir string, pkg nodePackage, events ...string) []sandbox.Script {
	var scripts []sandbox.Script
	for _, event := range events {
		line := pkg.scripts[event]
		if line == "" && event == "install" && pkg.scripts["preinstall"] == "" && a.has(path.Join(dir, "binding.gyp")) {
			line = "node-gyp rebuild" // what npm runs unasked
		}
		if line == "" {
			continue
		}
		scripts = append(scripts, sandbox.Script{
			Name:    fmt.Sprintf("%s of %s", event, cmp.Or(pkg.name, "the package")),
			Dir:     inApp(dir),
			Command: []string{"sh", "-c", line},
			Env: []string{
				"npm_lifecycle_event=" + event,
				"npm_package_name=" + pkg.name,
				"npm_package_version=" + pkg.version,
				"INIT_CWD=" + sandbox.App,
			},
		})
	}
	return scripts
}
