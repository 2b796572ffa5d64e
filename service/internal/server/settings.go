package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
)

// What can be read without signing in.
const (
	OpenToNothing   = "nothing"
	OpenToCatalogue = "catalogue"
	OpenToReading   = "reading"
)

// Settings set up vet serve and vet worker.
type Settings struct {
	URL            string `yaml:"url"`
	TLSCert        string `yaml:"tls_cert"`
	TLSKey         string `yaml:"tls_key"`
	BehindTLSProxy bool   `yaml:"behind_tls_proxy"`

	Database string `yaml:"database"`
	Store    string `yaml:"store"`
	Workers  uint   `yaml:"workers"`

	FetchHosts  []string    `yaml:"fetch_hosts"`
	RescanEvery policy.Wait `yaml:"rescan_every"`
	GatewayURL  string      `yaml:"gateway_url"`

	OpenTo            string          `yaml:"open_to"`
	SignIn            *access.Issuer  `yaml:"sign_in"`
	CI                []access.Issuer `yaml:"ci"`
	MaxUpload         policy.Size     `yaml:"max_upload"`
	RequestsPerSecond uint            `yaml:"requests_per_second"`
}

// DefaultSettings are those of a machine with no configuration.
func DefaultSettings() Settings {
	return Settings{Workers: 1, OpenTo: OpenToCatalogue, RescanEvery: policy.Wait(24 * time.Hour), MaxUpload: 1 << 30, RequestsPerSecond: 50}
}

// Storage is where the registry is kept. The variable spares a password from being in the file.
func (s Settings) Storage() registry.Storage {
	return registry.Storage{Database: cmp.Or(os.Getenv("VET_DATABASE"), s.Database), Repository: s.Store}
}

// Validate checks what decoding could not.
func (s Settings) Validate() error {
	for key, value := range map[string]string{"url": s.URL, "gateway_url": s.GatewayURL} {
		if address, err := url.Parse(value); value != "" && (err != nil || !IsURL(value) || address.Host == "" || len(address.Path) > 1) {
			return fmt.Errorf("%s must be a scheme and a host, as in https://vet.example.com", key)
		}
	}
	switch {
	case !slices.Contains([]string{OpenToNothing, OpenToCatalogue, OpenToReading}, s.OpenTo):
		return fmt.Errorf("open_to: %q is not one of nothing, catalogue, reading", s.OpenTo)
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("tls_cert and tls_key go together")
	case s.RequestsPerSecond == 0:
		return errors.New("requests_per_second cannot be zero")
	}
	var errs []error
	if s.SignIn != nil {
		errs = append(errs, s.SignIn.Check(false))
	}
	for _, issuer := range s.CI {
		errs = append(errs, issuer.Check(true))
	}
	return errors.Join(errs...)
}

// IsURL tells a service from a folder or an OCI repository.
func IsURL(registry string) bool {
	return strings.HasPrefix(registry, "https://") || strings.HasPrefix(registry, "http://")
}
