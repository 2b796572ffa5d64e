package rollouts

import (
	"archive/zip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"

	_ "modernc.org/sqlite" // the driver

	"vet.invalid/vet/e2e/testenv"
)

// backend sets up what a server is a client of, with the rollout's fact in it.
type backend func(*rollout)

// ownState is the backend of a server that keeps its data itself. An earlier session gives it the fact.
func ownState(*rollout) {}

// page serves a body at a pattern of http.ServeMux, such as "GET docs.corp.test/start".
func page(pattern, body string) backend {
	return api(pattern, "", body)
}

// api is page for a request with a header, as "Name: value". It refuses one that lacks it.
func api(pattern, header, body string) backend {
	return func(r *rollout) {
		name, value, _ := strings.Cut(r.fill(header), ": ")
		reply := r.fill(body)
		r.api.Pages.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get(name) != value {
				fmt.Fprintf(r.api, "refused, since %s is %q\n", name, request.Header.Get(name))
				http.Error(w, `{"message": "bad credentials"}`, http.StatusUnauthorized)
				return
			}
			if json.Valid([]byte(reply)) {
				w.Header().Set("Content-Type", "application/json")
			}
			_, _ = io.WriteString(w, reply)
		})
	}
}

// file puts a file into the developer's folder.
func file(name, content string) backend {
	return func(r *rollout) {
		must(r.T, os.WriteFile(filepath.Join(r.folder, name), []byte(r.fill(content)), 0o644))
	}
}

// workbook puts facts.xlsx into the developer's folder. Its one sheet is named for the fact.
func workbook(r *rollout) {
	const (
		packageKinds  = "http://schemas.openxmlformats.org/package/2006/"
		documentKinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		sheetKinds    = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
		relationship  = `<Relationships xmlns="` + packageKinds + `relationships">` +
			`<Relationship Id="rId1" Type="` + documentKinds + `/%s" Target="%s"/></Relationships>`
	)
	parts := fstest.MapFS{}
	for name, content := range map[string]string{
		"[Content_Types].xml":        `<Types xmlns="` + packageKinds + `content-types"/>`,
		"_rels/.rels":                fmt.Sprintf(relationship, "officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": fmt.Sprintf(relationship, "worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml": `<workbook xmlns="` + sheetKinds + `" xmlns:r="` + documentKinds + `">` +
			`<sheets><sheet name="{fact}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml": `<worksheet xmlns="` + sheetKinds + `">` +
			`<dimension ref="A1:A1"/><sheetData/></worksheet>`,
	} {
		parts[name] = &fstest.MapFile{Data: []byte(r.fill(content))}
	}
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	must(r.T, archive.AddFS(parts))
	must(r.T, archive.Close())
	must(r.T, os.WriteFile(filepath.Join(r.folder, "facts.xlsx"), []byte(packed.String()), 0o644))
}

// gitRepository makes the developer's folder a repository, whose one commit has the fact as its message.
func gitRepository(r *rollout) {
	testenv.NeedPrograms(r, "git")
	const script = `git init -q && git -c user.name=Ada -c user.email=ada@corp.test commit -q --allow-empty -m "$0"`
	cmd := exec.Command("sh", "-c", script, r.values["{fact}"])
	cmd.Dir = r.folder
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%v: %s", err, out)
	}
}

const createFacts = "CREATE TABLE facts (fact text); INSERT INTO facts VALUES ('{fact}')"

// sqlite makes facts.db in the developer's folder.
func sqlite(r *rollout) {
	db, err := sql.Open("sqlite", filepath.Join(r.folder, "facts.db"))
	must(r.T, err)
	defer db.Close()
	_, err = db.Exec(r.fill(createFacts))
	must(r.T, err)
}

// postgres starts a real PostgreSQL at a port of loopback, and sets {postgres} to its URL.
func postgres(r *rollout) {
	cluster := testenv.NewPostgres(r.T)
	cluster.Run("psql", "--command", r.fill(createFacts))
	address, err := url.Parse(cluster.URL("vet", "postgres"))
	must(r.T, err)
	socket := &net.UnixAddr{Net: "unix", Name: address.Query().Get("host") + "/.s.PGSQL.5432"}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(r.T, err)
	r.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go testenv.Join(conn, socket)
		}
	}()
	r.values["{postgres}"] = "postgresql://vet@" + listener.Addr().String() + "/postgres"
}
