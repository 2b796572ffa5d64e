package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/npmfile"
)

// nodePackage is a package.json.
type nodePackage struct {
	name, version, description string
	main                       string
	programs                   any // "bin": one file, or a map from each program's name to its file
	scripts                    map[string]string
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
	return pkg, nil
}

// decodeField reads a field by its exact name, as npm does. It ignores one of an odd type, which old packages have.
func (p nodePackage) decodeField(name string, into any) {
	_ = json.Unmarshal(p.fields[name], into)
}

// The fields of a package.json that list dependencies.
const (
	dependencies         = "dependencies"
	optionalDependencies = "optionalDependencies"
	peerDependencies     = "peerDependencies"
	devDependencies      = "devDependencies"
)

var dependencyFields = []string{dependencies, optionalDependencies, peerDependencies, devDependencies}

// nodeDependency is one entry in one of dependencyFields.
type nodeDependency struct {
	field, name string
	spec        npmfile.Spec
}

// dependencies returns the entries of all dependencyFields, in a fixed order.
func (p nodePackage) dependencies() []nodeDependency {
	var all []nodeDependency
	for _, field := range dependencyFields {
		var specs map[string]string
		p.decodeField(field, &specs)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			all = append(all, nodeDependency{field: field, name: name, spec: npmfile.ParseSpec(specs[name])})
		}
	}
	return all
}

// missingExport returns a file that the library in dir offers for import, and that is not there.
func (a App) missingExport(dir string, pkg nodePackage) string {
	var exports any
	pkg.decodeField("exports", &exports)
	for _, file := range append(leaves(exports), pkg.main) {
		base := path.Join(dir, file)
		if file != "" && len(a.glob(base, base+".js")) == 0 {
			return file
		}
	}
	return ""
}

// leaves returns the strings in a JSON value, however deep in maps.
func leaves(value any) []string {
	if text, isText := value.(string); isText {
		return []string{text}
	}
	var all []string
	nested, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(nested)) {
		all = append(all, leaves(nested[key])...)
	}
	return all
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
