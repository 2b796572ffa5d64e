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
	pages map[string][]byte         // by path
	npm   map[string]map[string]any // manifests, by package and version
}

// newMirror starts one, and sets the user's npm, pip and go up to use it.
func newMirror(u *user) *mirror {
	m := &mirror{user: u, pages: map[string][]byte{}, npm: map[string]map[string]any{}}
	server := httptest.NewTLSServer(m)
	u.Cleanup(server.Close)
	m.url = server.URL + "/repository"
	dir := u.TempDir()
	write(u.T, dir+"/ca.pem", pemBlock("CERTIFICATE", server.Certificate().Raw))
	write(u.T, dir+"/npmrc", fmt.Sprintf("registry=%s/npm/\ncafile=%s/ca.pem\n%s/npm/:_authToken=${MIRROR_TOKEN}\n",
		m.url, dir, strings.TrimPrefix(m.url, "https:")))
	withLogin := strings.Replace(m.url, "://", "://ci:"+mirrorToken+"@", 1)
	u.env = append(u.env,
		"npm_config_userconfig="+dir+"/npmrc", "npm_config_registry=", "NPM_CONFIG_REGISTRY=",
		"MIRROR_TOKEN="+mirrorToken,
		"PIP_INDEX_URL="+withLogin+"/simple", "PIP_CERT="+dir+"/ca.pem",
		"GOPROXY="+withLogin+"/go", "GOSUMDB=off", "SSL_CERT_FILE="+dir+"/ca.pem")
	return m
}

func pemBlock(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.lock.Lock()
	defer m.lock.Unlock()
	page, found := m.pages[strings.TrimPrefix(r.URL.Path, "/repository")]
	_, password, _ := r.BasicAuth()
	hasToken := r.Header.Get("Authorization") == "Bearer "+mirrorToken || password == mirrorToken
	switch {
	case !hasToken && !strings.Contains(r.URL.Path, "/public/"):
		w.WriteHeader(http.StatusUnauthorized)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	default:
		_, _ = w.Write(page)
	}
}

// put serves content at a path. A path with /public/ in it needs no token.
func (m *mirror) put(path string, content []byte) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.pages[path] = content
}

// tarball packs the files of a txtar archive as a .tar.gz, with a prefix before each name.
func tarball(prefix, archive string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	for _, file := range txtar.Parse([]byte(archive)).Files {
		_ = files.WriteHeader(&tar.Header{Name: prefix + file.Name, Mode: 0o644, Size: int64(len(file.Data))})
		_, _ = files.Write(file.Data)
	}
	_ = files.Close()
	_ = zipped.Close()
	return out.Bytes()
}

// zipFile packs the files of a txtar archive as a .zip, with a prefix before each name.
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
	must(m.T, json.Unmarshal([]byte(packageJSON), &manifest))
	name := manifest["name"].(string)
	version := manifest["version"].(string)
	content := tarball("package/", "-- package.json --\n"+packageJSON+"\n"+files)
	file := fmt.Sprintf("/npm/%s/-/%s-%s.tgz", name, path.Base(name), version)
	sum := sha512.Sum512(content)
	integrity := "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	manifest["dist"] = map[string]string{"tarball": m.url + file, "integrity": integrity}
	if m.npm[name] == nil {
		m.npm[name] = map[string]any{}
	}
	m.npm[name][version] = manifest
	metadata, _ := json.Marshal(map[string]any{
		"name":      name,
		"versions":  m.npm[name],
		"dist-tags": map[string]string{"latest": version},
	})
	m.put(file, content)
	m.put("/npm/"+name, metadata)
	return integrity
}

// publishPython lists a file on the index, and returns its hash.
func (m *mirror) publishPython(project, filename string, content []byte) string {
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	page := "/simple/" + project + "/"
	m.put("/packages/"+filename, content)
	m.put(page, fmt.Appendf(m.pages[page], `<a href="../../packages/%s#sha256=%s">%[1]s</a>`, filename, sum))
	return sum
}

// wheelFiles adds a wheel's dist-info folder to a txtar archive.
func wheelFiles(name, version, metadata, files string) string {
	info := fmt.Sprintf("-- %s-%s.dist-info/", name, version)
	return files +
		info + "RECORD --\n" +
		info + "WHEEL --\nWheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n" +
		fmt.Sprintf("%sMETADATA --\nMetadata-Version: 2.1\nName: %s\nVersion: %s\n%s", info, name, version, metadata)
}

// publishWheel publishes a txtar archive as a wheel, and returns its hash.
func (m *mirror) publishWheel(name, version, metadata, files string) string {
	filename := fmt.Sprintf("%s-%s-py3-none-any.whl", name, version)
	return m.publishPython(name, filename, zipFile("", wheelFiles(name, version, metadata, files)))
}

// publishGo publishes a txtar archive as the only version of a Go module.
func (m *mirror) publishGo(module, version, files string) {
	goMod := "module " + module + "\n\ngo 1.22\n"
	info := fmt.Appendf(nil, `{"Version": %q}`, version)
	at := "/go/" + module + "/@v/"
	m.put(at+"list", []byte(version+"\n"))
	m.put(at+version+".info", info)
	m.put(at+version+".mod", []byte(goMod))
	m.put(at+version+".zip", zipFile(module+"@"+version+"/", "-- go.mod --\n"+goMod+files))
}
