// Package config reads the one file by which a company sets up vet on a machine.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.yaml.in/yaml/v3"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/service"
)

const (
	schema      = "vet.config/v1"
	defaultPath = "/etc/vet/config.yaml"

	defaultOfflineFor = 72 * time.Hour
)

// Config is what the configuration file says.
type Config struct {
	Schema     string           `yaml:"schema"`
	Registry   string           `yaml:"registry"`
	Keys       []string         `yaml:"keys"` // in PEM; Load reads those that are named by their files
	OfflineFor policy.Duration  `yaml:"offline_for"`
	Proxy      string           `yaml:"proxy"`
	CAFile     string           `yaml:"ca_file"`
	TokenFile  string           `yaml:"token_file"`
	Checkpoint string           `yaml:"checkpoint"` // a file outside the state folder, to which the log is held
	Policy     InlinePolicy     `yaml:"policy"`
	Service    service.Settings `yaml:"service"`

	Path string `yaml:"-"` // of the file, which need not exist
}

// InlinePolicy is a policy that is written inside the file.
type InlinePolicy struct{ *policy.Policy }

// UnmarshalYAML fills in the defaults for what the policy leaves out.
func (i *InlinePolicy) UnmarshalYAML(node *yaml.Node) error {
	i.Policy = new(policy.Default())
	return strictyaml.DecodeNode(node, i.Policy)
}

// Load reads $VET_CONFIG, or else the system's file if there is one.
func Load() (Config, error) {
	c := Config{
		Path:       cmp.Or(os.Getenv("VET_CONFIG"), defaultPath),
		OfflineFor: policy.Duration(defaultOfflineFor),
		Service:    service.DefaultSettings(),
	}
	if err := c.read(); err != nil {
		const advice = "correct the file; docs/gateway.md and docs/service.md list its keys"
		return c, fmt.Errorf("config %s: %w\n  next: %s", c.Path, err, advice)
	}
	return c, nil
}

// read lays the file over the defaults that c holds.
func (c *Config) read() error {
	text, err := textfile.Read(c.Path)
	if errors.Is(err, fs.ErrNotExist) && c.Path == defaultPath {
		return nil
	}
	if err != nil {
		return err
	}
	if err := strictyaml.Decode(text, c); err != nil {
		return err
	}
	if c.Schema != "" && c.Schema != schema {
		return fmt.Errorf("schema is %q, but this vet reads %q", c.Schema, schema)
	}
	if err := c.Service.Validate(); err != nil {
		return fmt.Errorf("service: %w", err)
	}
	return c.readKeyFiles()
}

// LoadPolicy returns the policy in file, or else in $VET_POLICY, or else in the configuration,
// or else in the state folder.
func (c Config) LoadPolicy(home pipeline.Home, file string) (policy.Policy, error) {
	inline := c.Policy.Policy
	isNamed := file != "" || os.Getenv("VET_POLICY") != ""
	if isNamed || inline == nil {
		return home.Policy(file)
	}
	if err := inline.Validate(pipeline.Rules()); err != nil {
		return *inline, fmt.Errorf("config %s: policy: %w", c.Path, err)
	}
	return *inline, nil
}
