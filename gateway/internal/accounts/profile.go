package accounts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
)

const (
	profileFile = "profile.age"
	maxValues   = 500
)

// Profile is what a person brings to their servers.
type Profile struct {
	Credentials map[string]string `json:"credentials,omitempty"` // the values, by name
	Settings    map[string]string `json:"settings,omitempty"`
}

// Profile returns the person's, which is empty until they give something.
func (a *Account) Profile() (Profile, error) {
	var profile Profile
	err := a.load(profileFile, func(plain io.Reader) error { return json.NewDecoder(plain).Decode(&profile) })
	return profile, err
}

// Update sets some values, and removes each that is given as "".
func (a *Account) Update(changes Profile) error {
	a.vault.lock.Lock()
	defer a.vault.lock.Unlock()
	profile, err := a.Profile()
	if err != nil {
		return err
	}
	before := profile
	profile.Credentials = merged(profile.Credentials, changes.Credentials)
	profile.Settings = merged(profile.Settings, changes.Settings)
	if maps.Equal(before.Credentials, profile.Credentials) && maps.Equal(before.Settings, profile.Settings) {
		return nil
	}
	if len(profile.Credentials)+len(profile.Settings) > maxValues {
		return fmt.Errorf("an account holds at most %d credentials and settings", maxValues)
	}
	text, err := json.Marshal(profile)
	if err != nil {
		return err
	}
	a.vault.versions[a.name]++
	return a.store(profileFile, bytes.NewReader(text))
}

// Version returns a number that changes with the profile, for as long as the vault is open.
func (a *Account) Version() int {
	a.vault.lock.Lock()
	defer a.vault.lock.Unlock()
	return a.vault.versions[a.name]
}

func merged(values, changes map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, values)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}
