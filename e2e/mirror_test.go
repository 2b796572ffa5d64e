package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"

	"golang.org/x/tools/txtar"
)

const mirrorToken = "mirror-token-6f1c2d3e4a5b"

// mirror is a company's package registry: on TLS with its own CA, under a path, and closed without the token.
type mirror struct {
	*user
	url   string
	lock  sync.Mutex
	pages map[string][]byte
	npm   map[string]map[string]any
}

// newMirror starts one, and sets the user's npm, pip and go up to use it.
func newMirror(u *user) *mirror {
	m := &mirror{user: u, pages: map[string][]byte{}, npm: map[string]map[string]any{}}
	server := httptest.NewTLSServer(m)
	u.Cleanup(server.Close)
	m.url = server.URL + "/repository"
	dir, withLogin := u.TempDir(), strings.Replace(m.url, "://", "://ci:"+mirrorToken+"@", 1)
	write(u.T, dir+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(u.T, dir+"/npmrc", fmt.Sprintf("registry=%s/npm/\ncafile=%s/ca.pem\n%s/npm/:_authToken=${MIRROR_TOKEN}\n", m.url, dir, strings.TrimPrefix(m.url, "https:")))
	u.env = append(u.env, "npm_config_userconfig="+dir+"/npmrc", "npm_config_registry=", "NPM_CONFIG_REGISTRY=", "MIRROR_TOKEN="+mirrorToken,
		"PIP_INDEX_URL="+withLogin+"/simple", "PIP_CERT="+dir+"/ca.pem", "GOPROXY="+withLogin+"/go", "GOSUMDB=off", "SSL_CERT_FILE="+dir+"/ca.pem")
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.lock.Lock()
	defer m.lock.Unlock()
	page, found := m.pages[strings.TrimPrefix(r.URL.Path, "/repository")]
	switch _, password, _ := r.BasicAuth(); {
	case r.Header.Get("Authorization") != "Bearer "+mirrorToken && password != mirrorToken && !strings.Contains(r.URL.Path, "/public/"):
		w.WriteHeader(http.StatusUnauthorized)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	default:
		_, _ = w.Write(page)
	}
}

func (m *mirror) put(path string, content []byte) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.pages[path] = content
}

func tarball(prefix, archive string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	for _, file := range txtar.Parse([]byte(archive)).Files {
		_ = files.WriteHeader(&tar.Header{Name: prefix + file.Name, Mode: 0o644, Size: int64(len(file.Data))})
		_, _ = files.Write(file.Data)
	}
	_, _ = files.Close(), zipped.Close()
	return out.Bytes()
}

func zipFile(prefix, archive string) []byte {
	var out bytes.Buffer
	files := zip.NewWriter(&out)
	for _, file := range txtar.Parse([]byte(archive)).Files {
		w, _ := files.Create(prefix + file.Name)
		_, _ = w.Write(file.Data)
	}
	_ = files.Close()
	return out.Bytes()
}

// publishNpm publishes a package as the latest version, and returns its integrity.
func (m *mirror) publishNpm(packageJSON, files string) string {
	var manifest map[string]any
	if err := json.Unmarshal([]byte(packageJSON), &manifest); err != nil {
		m.Fatal(err)
	}
	name, version := manifest["name"].(string), manifest["version"].(string)
	content, file := tarball("package/", "-- package.json --\n"+packageJSON+"\n"+files), fmt.Sprintf("/npm/%s/-/%s-%s.tgz", name, path.Base(name), version)
	sum := sha512.Sum512(content)
	integrity := "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	manifest["dist"] = map[string]string{"tarball": m.url + file, "integrity": integrity}
	if m.npm[name] == nil {
		m.npm[name] = map[string]any{}
	}
	m.npm[name][version] = manifest
	metadata, _ := json.Marshal(map[string]any{"name": name, "versions": m.npm[name], "dist-tags": map[string]string{"latest": version}})
	m.put(file, content)
	m.put("/npm/"+name, metadata)
	return integrity
}

// publishPython lists a file on the index, and returns its hash.
func (m *mirror) publishPython(project, filename string, content []byte) string {
	sum, page := fmt.Sprintf("%x", sha256.Sum256(content)), "/simple/"+project+"/"
	m.put("/packages/"+filename, content)
	m.put(page, fmt.Appendf(m.pages[page], `<a href="../../packages/%s#sha256=%s">%[1]s</a>`, filename, sum))
	return sum
}

func wheelFiles(name, version, metadata, files string) string {
	info := fmt.Sprintf("-- %s-%s.dist-info/", name, version)
	return files + info + "RECORD --\n" + info + "WHEEL --\nWheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n" +
		fmt.Sprintf("%sMETADATA --\nMetadata-Version: 2.1\nName: %s\nVersion: %s\n%s", info, name, version, metadata)
}

func (m *mirror) publishWheel(name, version, metadata, files string) string {
	return m.publishPython(name, fmt.Sprintf("%s-%s-py3-none-any.whl", name, version), zipFile("", wheelFiles(name, version, metadata, files)))
}

func (m *mirror) publishGo(module, version, files string) {
	goMod, info := "module "+module+"\n\ngo 1.22\n", fmt.Appendf(nil, `{"Version": %q}`, version)
	at := "/go/" + module + "/@v/"
	m.put(at+"list", []byte(version+"\n"))
	m.put(at+version+".info", info)
	m.put(at+version+".mod", []byte(goMod))
	m.put(at+version+".zip", zipFile(module+"@"+version+"/", "-- go.mod --\n"+goMod+files))
}
