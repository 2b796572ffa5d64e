package config

import (
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// readKeyFiles replaces each key that is given as a path with what that file holds.
func (c *Config) readKeyFiles() error {
	for i, key := range c.Keys {
		if strings.Contains(key, "-----BEGIN") {
			continue
		}
		text, err := textfile.Read(key)
		if err != nil {
			return fmt.Errorf("keys: %w", err)
		}
		c.Keys[i] = string(text)
	}
	return nil
}

// TrustedKeys returns the public keys of the configuration and of the files that were named with --key, each in PEM.
// They never come from the registry itself, since they are what it is checked by.
func (c Config) TrustedKeys(files []string) ([]string, error) {
	texts := slices.Clone(c.Keys)
	for _, file := range files {
		text, err := textfile.Read(file)
		if err != nil {
			return nil, fmt.Errorf("--key: %w", err)
		}
		texts = append(texts, string(text))
	}
	keys := pemBlocks(strings.Join(texts, "\n"))
	if len(keys) == 0 {
		return nil, errors.New("no public key is trusted to sign for the registry\n" +
			"  next: have its admin send what vet key list prints, " +
			"and name that file with --key, or under keys in " + c.Path)
	}
	return keys, nil
}

// pemBlocks returns each PEM block in text, and skips what is between them, such as the ids that vet key list prints.
func pemBlocks(text string) []string {
	var blocks []string
	block, rest := pem.Decode([]byte(text))
	for block != nil {
		blocks = append(blocks, string(pem.EncodeToMemory(block)))
		block, rest = pem.Decode(rest)
	}
	return blocks
}
