package runtimes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
)

const (
	publicChannel = "https://conda.anaconda.org/conda-forge"
	// noChannel, as the channel, keeps vet away from conda-forge.
	noChannel = "off"
)

// Sources are where a machine gets the runtimes and programs that it does not have. They are the key "runtimes" of
// the policy, so no submission has a say in them.
type Sources struct {
	Images       map[string]string `yaml:"images"`        // an OCI reference for each Spec
	CondaChannel string            `yaml:"conda_channel"` // a mirror of conda-forge
}

// Validate finds what is wrong with the settings.
func (s Sources) Validate() error {
	for _, key := range slices.Sorted(maps.Keys(s.Images)) {
		if _, err := Parse(cmp.Or(key, " ")); err != nil {
			return fmt.Errorf("images: %w", err)
		}
		if _, err := name.ParseReference(s.Images[key]); err != nil {
			return fmt.Errorf("images: %s: %w", key, err)
		}
	}
	channel, isOn := s.Channel()
	if !isOn {
		return nil
	}
	address, err := url.Parse(channel)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return errors.New("conda_channel must be an http or https URL, or " + noChannel)
	}
	if address.User != nil { // the service would store it with each task
		return errors.New("conda_channel must hold no login; put that in ~/.netrc")
	}
	return nil
}

// Channel returns the URL of conda-forge or its mirror, and whether it may be used.
func (s Sources) Channel() (address string, isOn bool) {
	return cmp.Or(s.CondaChannel, publicChannel), s.CondaChannel != noChannel
}
