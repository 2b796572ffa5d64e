package agent

import (
	"errors"

	"vet.invalid/vet/dynamic/internal/recorder"
)

// Plant implements box.Files.
func (b *Box) Plant(path string, content []byte) error {
	_, err := b.ask(&b.resources, request{Op: opPlant, Paths: []string{path}, Data: content})
	return err
}

// PlantLink implements box.Files.
func (b *Box) PlantLink(path, target string) error {
	_, err := b.ask(&b.resources, request{Op: opPlantLink, Paths: []string{path, target}})
	return err
}

// ReadFile implements box.Files.
func (b *Box) ReadFile(path string) []byte {
	answer, _ := b.ask(&b.resources, request{Op: opRead, Paths: []string{path}})
	return answer.Data
}

// Find says where each of some paths leads.
func (b *Box) Find(paths []string) ([]recorder.Place, error) {
	answer, err := b.ask(&b.resources, request{Op: opFind, Paths: paths})
	if err != nil {
		return nil, err
	}
	if len(answer.Places) != len(paths) {
		return nil, errors.New("the sandbox answered another question")
	}
	return answer.Places, nil
}
