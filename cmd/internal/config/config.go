// Package config reads the one file by which a company sets up vet on a machine.
package config

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpproxy"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/service"
)

const (
	schema      = "vet.config/v1"
	defaultPath = "/etc/vet/config.yaml"
)

// Config is that file.
type Config struct {
	Schema     string           `yaml:"schema"`
	Registry   string           `yaml:"registry"`
	Keys       []string         `yaml:"keys"`
	OfflineFor policy.Duration  `yaml:"offline_for"`
	Proxy      string           `yaml:"proxy"`
	CAFile     string           `yaml:"ca_file"`
	TokenFile  string           `yaml:"token_file"`
	Policy     Inline           `yaml:"policy"`
	Service    service.Settings `yaml:"service"`

	Path string `yaml:"-"`
}

// Inline is a policy that is written inside the file.
type Inline struct{ *policy.Policy }

// UnmarshalYAML fills in the defaults for what the policy leaves out.
func (i *Inline) UnmarshalYAML(node *yaml.Node) error {
	i.Policy = new(policy.Default())
	return strictyaml.DecodeNode(node, i.Policy)
}

// Load reads $VET_CONFIG, or else the system's file if there is one.
func Load() (Config, error) {
	c := Config{Path: cmp.Or(os.Getenv("VET_CONFIG"), defaultPath), OfflineFor: policy.Duration(72 * time.Hour), Service: service.DefaultSettings()}
	text, err := textfile.Read(c.Path)
	if errors.Is(err, fs.ErrNotExist) && c.Path == defaultPath {
		return c, nil
	}
	if err == nil {
		err = strictyaml.Decode(text, &c)
	}
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return c, fmt.Errorf("config %s: %w\n  next: correct the file; docs/gateway.md and docs/service.md list its keys", c.Path, err)
	}
	return c, nil
}

func (c *Config) validate() error {
	if c.Schema != "" && c.Schema != schema {
		return fmt.Errorf("schema is %q, but this vet reads %q", c.Schema, schema)
	} else if err := c.Service.Validate(); err != nil {
		return fmt.Errorf("service: %w", err)
	}
	for i, key := range c.Keys {
		if !strings.Contains(key, "-----BEGIN") {
			pem, err := textfile.Read(key)
			if err != nil {
				return fmt.Errorf("keys: %w", err)
			}
			c.Keys[i] = string(pem)
		}
	}
	return nil
}

// Outside returns how this machine reaches other hosts: as the file says, or else as the usual variables do.
func (c Config) Outside() (outside outbound.Settings, err error) {
	settings := httpproxy.FromEnvironment()
	if c.Proxy != "" {
		settings.HTTPProxy, settings.HTTPSProxy = c.Proxy, c.Proxy
	}
	if outside.Proxy = settings.ProxyFunc(); c.CAFile == "" {
		return outside, nil
	}
	pem, err := textfile.Read(c.CAFile)
	if err == nil {
		outside.Roots, err = x509.SystemCertPool()
	}
	if err == nil && !outside.Roots.AppendCertsFromPEM(pem) {
		err = errors.New("it holds no certificate in PEM")
	}
	if err != nil {
		return outside, fmt.Errorf("config %s: ca_file: %w", c.Path, err)
	}
	return outside, nil
}
