package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/outbound"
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
	// AsksPerDay is for how many servers one person may ask in a day. With 0, nobody can.
	AsksPerDay uint `yaml:"asks_per_day"`

	// Outside is how a trial call reaches its hosts. It comes from the rest of the machine's configuration.
	Outside outbound.Settings `yaml:"-"`
}

// DefaultSettings returns the settings of a machine with no configuration.
func DefaultSettings() Settings {
	return Settings{
		Workers:           1,
		OpenTo:            OpenToCatalogue,
		RescanEvery:       policy.Wait(24 * time.Hour),
		MaxUpload:         1 << 30,
		RequestsPerSecond: 50,
		AsksPerDay:        10,
	}
}

// Storage returns where the registry is kept. $VET_DATABASE comes first, so that a password need not be in the file.
func (s Settings) Storage() registry.Storage {
	return registry.Storage{Database: cmp.Or(os.Getenv("VET_DATABASE"), s.Database), Repository: s.Store}
}

// Validate checks what decoding could not.
func (s Settings) Validate() error {
	if err := checkOrigin("url", s.URL); err != nil {
		return err
	}
	if err := checkOrigin("gateway_url", s.GatewayURL); err != nil {
		return err
	}
	switch {
	case s.OpenTo != OpenToNothing && s.OpenTo != OpenToCatalogue && s.OpenTo != OpenToReading:
		return fmt.Errorf("open_to: %q is not one of nothing, catalogue, reading", s.OpenTo)
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("tls_cert and tls_key go together")
	case s.RequestsPerSecond == 0:
		return errors.New("requests_per_second cannot be zero")
	}
	return s.checkIssuers()
}

// checkOrigin returns an error unless a setting is empty, or is a URL with a host and no path.
func checkOrigin(key, value string) error {
	if value == "" {
		return nil
	}
	address, err := url.Parse(value)
	if err != nil || !IsURL(value) || address.Host == "" || len(address.Path) > 1 {
		return fmt.Errorf("%s must be a scheme and a host, as in https://vet.example.com", key)
	}
	return nil
}

// checkIssuers reports the problems of all OIDC providers at once.
func (s Settings) checkIssuers() error {
	var problems []error
	if s.SignIn != nil {
		problems = append(problems, s.SignIn.CheckForPeople())
	}
	for _, issuer := range s.CI {
		problems = append(problems, issuer.CheckForJobs())
	}
	return errors.Join(problems...)
}

// readRole returns the role that it takes to see entries and pull images.
func (s Settings) readRole() access.Role {
	if s.OpenTo == OpenToReading {
		return access.Anyone
	}
	return access.Reader
}

// catalogueRole returns the role that it takes to list the approved servers through the MCP registry's API.
func (s Settings) catalogueRole() access.Role {
	if s.OpenTo == OpenToNothing {
		return access.Reader
	}
	return access.Anyone
}

func (s Settings) isHTTPS() bool {
	return strings.HasPrefix(s.URL, "https:")
}

// IsURL reports whether a registry's address is that of a service, and not a folder or an OCI repository.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}
