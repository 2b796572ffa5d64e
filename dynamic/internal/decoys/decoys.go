// Package decoys makes the files and variables by which a sandbox looks like a developer's
// machine. Every secret among them is random, worthless, and recognisable wherever it turns up.
package decoys

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/marks"
)

// Set is one seed's decoys.
type Set struct {
	Files   map[string]string // by absolute path
	Watched []string          // the files that hold secrets
	Env     map[string]string
	Secrets []trace.Secret
}

// IsVariable reports whether a variable is one that gets a decoy.
func IsVariable(name string) bool { return slices.Contains(decoyVariables, name) }

// New makes the decoys. A variable that is the server's own gets none.
func New(source marks.Source, isServersOwn func(variable string) bool) *Set {
	set := &Set{Files: map[string]string{}, Env: map[string]string{}}
	for path, text := range ordinaryFiles {
		set.Files[sandbox.Home+"/"+path] = text
	}
	for _, file := range decoyFiles {
		set.addFile(source, file)
	}
	for _, name := range decoyVariables {
		if !isServersOwn(name) {
			set.Env[name] = set.addVariable(source, trace.DecoyVariable, name, credential.ShapeOf(name, ""))
		}
	}
	return set
}

var testHost = regexp.MustCompile(`[a-z.]+\.test\b`)

func (s *Set) addFile(source marks.Source, file decoyFile) {
	store := credential.StoreNamed(file.store)
	path := sandbox.Home + "/" + store.Decoy
	marker := source.Text(store.Decoy, credential.Mixed, file.length)
	keyID := source.Text("key id", credential.Upper, 16)
	text := fill(file.text, marker, keyID, source.Text("company", marks.Letters, 6))
	if strings.Contains(file.text, "KEYID") {
		marker += keyID // either half shows that the file was read
	}
	s.Files[path] = text + "\n"
	s.Watched = append(s.Watched, path)
	s.Secrets = append(s.Secrets, trace.Secret{
		Origin:  trace.DecoyFile,
		Name:    path,
		Service: store.Service,
		Marker:  marker,
		Hosts:   testHost.FindAllString(text, -1),
	})
}

// fill puts values in place of the capital words in the template of a decoy file.
func fill(template, marker, keyID, company string) string {
	return strings.NewReplacer(
		"SECRET=SECRET", "SECRET="+marker, // the first is the end of a variable's name
		"SECRET", marker,
		"COMPANY", company,
		"KEYID", keyID,
		"LOGIN", base64.StdEncoding.EncodeToString([]byte("dev:"+marker)),
	).Replace(template)
}

// Padded returns the same decoys, each longer by some random characters.
func (s *Set) Padded(source marks.Source, length int) *Set {
	padded := &Set{Files: maps.Clone(s.Files), Env: maps.Clone(s.Env), Watched: s.Watched, Secrets: s.Secrets}
	for _, secret := range s.Secrets {
		padding := source.Text("padding "+secret.Name, credential.Mixed, length)
		switch secret.Origin {
		case trace.DecoyVariable:
			padded.Env[secret.Name] += padding
		case trace.DecoyFile:
			end := secret.Marker[len(secret.Marker)-marks.Window:]
			padded.Files[secret.Name] = strings.Replace(s.Files[secret.Name], end, end+padding, 1)
		case trace.StandIn: // it stays as it is, since the server may check its length
		}
	}
	return padded
}

// StandIns returns a stand-in for each credential that the server is given, and adds them to the set's Secrets.
func (s *Set) StandIns(source marks.Source, shapes map[string]credential.Shape) map[string]string {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		values[name] = s.addVariable(source, trace.StandIn, name, shapes[name])
	}
	return values
}

// addVariable makes a secret for a variable, and returns the variable's value.
func (s *Set) addVariable(source marks.Source, origin trace.Origin, name string, shape credential.Shape) string {
	marker := source.Text(string(origin)+name, shape.Alphabet, shape.Length)
	s.Secrets = append(s.Secrets, trace.Secret{
		Origin:  origin,
		Name:    name,
		Service: credential.ServiceOfName(name).Name,
		Marker:  marker,
	})
	return shape.Fill(marker)
}
