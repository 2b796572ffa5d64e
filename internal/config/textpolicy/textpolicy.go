// Package textpolicy is the "text" section of the policy: a company's own rules, and whom to ask for a second opinion.
package textpolicy

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
)

// What the gateway does with a sentence that the built-in model takes for a planted order.
const (
	Remove = "remove"
	Log    = "log"
	Off    = "off"
)

// Text is the section. Its zero value has the defaults.
type Text struct {
	PlantedOrders string        `yaml:"planted_orders"`
	Rules         []Rule        `yaml:"rules"`
	SecondOpinion SecondOpinion `yaml:"second_opinion"`
}

// SecondOpinion names a language model behind an OpenAI-compatible endpoint.
type SecondOpinion struct {
	URL    string `yaml:"url"` // what /chat/completions is added to
	Model  string `yaml:"model"`
	KeyEnv string `yaml:"key_env"` // the variable that holds the key, if one is needed
}

// Prepare checks the section, and compiles its rules.
func (t *Text) Prepare() error {
	if !slices.Contains([]string{"", Remove, Log, Off}, t.PlantedOrders) {
		return fmt.Errorf("planted_orders: %q is not one of remove, log, off", t.PlantedOrders)
	}
	for i := range t.Rules {
		rule := &t.Rules[i]
		if err := rule.prepare(); err != nil {
			return fmt.Errorf("rules: rule %d: %w", i+1, err)
		}
		if slices.ContainsFunc(t.Rules[:i], func(other Rule) bool { return other.ID == rule.ID }) {
			return fmt.Errorf("rules: two have the id %q", rule.ID)
		}
	}
	if err := t.SecondOpinion.check(); err != nil {
		return fmt.Errorf("second_opinion: %w", err)
	}
	return nil
}

func (s SecondOpinion) check() error {
	if s == (SecondOpinion{}) {
		return nil
	}
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("url must be like https://models.example/v1")
	}
	isLoopback := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname())
	switch {
	case address.User != nil || address.RawQuery != "":
		return errors.New("url may hold no password or query; name the key's variable in key_env")
	case s.KeyEnv != "" && address.Scheme == "http" && !isLoopback:
		return errors.New("a key is sent only over https, or to this machine")
	case s.Model == "":
		return errors.New("model is missing")
	}
	return nil
}
