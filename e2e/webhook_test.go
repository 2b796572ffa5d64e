package e2e

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// webhook takes a user's alerts, and checks their signatures.
type webhook struct {
	owner     *user
	alertLock sync.Mutex
	alerts    []string
	outages   int // how many alerts it is still to refuse
}

func newWebhook(u *user) *webhook {
	h := &webhook{owner: u}
	server := httptest.NewServer(http.HandlerFunc(h.hearAlert))
	u.Cleanup(server.Close)
	u.env = append(u.env, "VET_WEBHOOK="+server.URL)
	return h
}

func (h *webhook) hearAlert(w http.ResponseWriter, r *http.Request) {
	h.alertLock.Lock()
	defer h.alertLock.Unlock()
	if h.outages > 0 {
		h.outages--
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	body, _ := io.ReadAll(r.Body)
	var alert struct{ Text string }
	if !h.isSigned(body, r.Header.Get("Vet-Signature")) || json.Unmarshal(body, &alert) != nil {
		h.owner.Errorf("an alert is not signed, or not JSON: %s", body)
	}
	h.alerts = append(h.alerts, alert.Text)
}

// isSigned reports whether a signature in base64 is that of the owner's key over body.
func (h *webhook) isSigned(body []byte, encoded string) bool {
	block, _ := pem.Decode([]byte(read(h.owner.T, h.owner.home+"/keys/cosign.pub")))
	key, _ := x509.ParsePKIXPublicKey(block.Bytes)
	signature, _ := base64.StdEncoding.DecodeString(encoded)
	sum := sha256.Sum256(body)
	return ecdsa.VerifyASN1(key.(*ecdsa.PublicKey), sum[:], signature)
}

// heard returns the text of each alert so far.
func (h *webhook) heard() []string {
	h.alertLock.Lock()
	defer h.alertLock.Unlock()
	return h.alerts
}
