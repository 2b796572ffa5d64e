// Package accounts keeps what each person has given a shared gateway, and what their servers have stored: their
// credentials, settings, sign-ins and state. All of it is encrypted, with age.
package accounts

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"filippo.io/age"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
)

const schema = "vet.account/v1"

// Vault holds every person's account.
type Vault struct {
	dir      string
	unsealed string // where a server's state is while that runs
	key      *age.HybridIdentity

	lock     sync.Mutex // is held while a profile is changed, too
	inUse    map[string]*stateInUse
	versions map[string]int // by the account's name
}

// Open returns the vault in a folder. It makes the key file if there is neither that nor any account.
func Open(dir, keyFile, unsealed string) (*Vault, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	text, err := textfile.Read(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = makeKey(dir, keyFile)
	}
	if err != nil {
		return nil, fmt.Errorf("the key of the accounts: %w", err)
	}
	keys, _ := age.ParseIdentities(bytes.NewReader(text)) // its error could quote the key
	for _, key := range keys {
		if key, isUsable := key.(*age.HybridIdentity); isUsable {
			return &Vault{
				dir:      dir,
				unsealed: unsealed,
				key:      key,
				inUse:    map[string]*stateInUse{},
				versions: map[string]int{},
			}, nil
		}
	}
	return nil, fmt.Errorf("%s holds no key as age-keygen -pq makes them", keyFile)
}

func makeKey(dir, keyFile string) ([]byte, error) {
	if existing, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(existing) > 0 {
		const missing = "%s is missing\n  next: put it back; or remove %s, and everyone starts anew"
		return nil, fmt.Errorf(missing, keyFile, dir)
	}
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	text := []byte(key.String() + "\n")
	return text, atomicfile.Create(keyFile, filepath.Dir(keyFile), bytes.NewReader(text))
}

// Account is one person's part of the vault.
type Account struct {
	vault *Vault
	name  string // of its folder
}

// Of returns the account of the person with an id.
func (v *Vault) Of(id string) *Account {
	return &Account{vault: v, name: fmt.Sprintf("%.16x", sha256.Sum256([]byte(id)))}
}

// Dir returns the account's folder.
func (a *Account) Dir() string { return filepath.Join(a.vault.dir, a.name) }

// heading starts what is encrypted, so that a file that is moved to another account or name is refused.
func (a *Account) heading(file string) string {
	return strings.Join([]string{schema, a.name, filepath.Base(file)}, " ") + "\n"
}

// Seal returns what is to be stored in one of the account's files.
func (a *Account) Seal(file string, plain io.Reader) (io.Reader, error) {
	return age.EncryptReader(io.MultiReader(strings.NewReader(a.heading(file)), plain), a.vault.key.Recipient())
}

// Unseal undoes Seal.
func (a *Account) Unseal(file string, sealed io.Reader) (io.Reader, error) {
	plain, err := age.Decrypt(sealed, a.vault.key)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", file, err)
	}
	lines := bufio.NewReader(plain)
	if heading, _ := lines.ReadString('\n'); heading != a.heading(file) {
		return nil, fmt.Errorf("%s is of another account, or of a later vet", file)
	}
	return lines, nil
}

// store encrypts one of the account's files, whole or not at all.
func (a *Account) store(name string, plain io.Reader) error {
	if err := os.MkdirAll(a.Dir(), 0o700); err != nil {
		return err
	}
	sealed, err := a.Seal(name, plain)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(a.Dir(), name), a.Dir(), sealed)
}

// load hands on the contents of one of the account's files, if that is there.
func (a *Account) load(name string, read func(io.Reader) error) error {
	file, err := os.Open(filepath.Join(a.Dir(), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := a.Unseal(file.Name(), file)
	if err != nil {
		return err
	}
	return read(plain)
}
