package pyproject

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

const requiresDist = "Requires-Dist:"

// Metadata is the METADATA file of a wheel or of an installed package.
type Metadata string

// split returns the lines that hold its fields, and the description that follows them.
func (m Metadata) split() (fields []string, description string) {
	header, description, _ := strings.Cut(strings.ReplaceAll(string(m), "\r\n", "\n"), "\n\n")
	return strings.Split(strings.TrimSuffix(header, "\n"), "\n"), description
}

// Values returns the value of each field that has some name.
func (m Metadata) Values(name string) []string {
	fields, _ := m.split()
	var values []string
	for _, field := range fields {
		if key, value, _ := strings.Cut(field, ":"); strings.EqualFold(key, name) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// Requirements returns what the package needs, with or without an extra.
func (m Metadata) Requirements() []Requirement {
	var requirements []Requirement
	for _, text := range m.Values("Requires-Dist") {
		if requirement, isNamed := ParseRequirement(text); isNamed {
			requirements = append(requirements, requirement)
		}
	}
	return requirements
}

// A Replacer returns what takes the place of a requirement, and whether anything does.
type Replacer func(Requirement) (replacements []string, isReplaced bool)

// Replace returns requirements with each that the replacer picks replaced.
func (replacer Replacer) Replace(requirements []string) []string {
	var result []string
	for _, text := range requirements {
		requirement, isNamed := ParseRequirement(text)
		if replacements, isReplaced := replacer(requirement); isNamed && isReplaced {
			result = append(result, replacements...)
		} else {
			result = append(result, text)
		}
	}
	return result
}

// Replaced returns the metadata with some of its requirements replaced. If none is, it is the same to the byte.
func (m Metadata) Replaced(replacer Replacer) Metadata {
	before := m.Values("Requires-Dist")
	after := replacer.Replace(before)
	if slices.Equal(before, after) {
		return m
	}
	fields, description := m.split()
	fields = slices.DeleteFunc(fields, func(field string) bool {
		return strings.HasPrefix(strings.ToLower(field), strings.ToLower(requiresDist))
	})
	for _, requirement := range after {
		fields = append(fields, requiresDist+" "+strings.Join(strings.Fields(requirement), " "))
	}
	return Metadata(strings.Join(fields, "\n") + "\n\n" + description)
}

// WheelMetadata reads the metadata in a wheel.
func WheelMetadata(wheel string) (Metadata, error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path.Base(wheel), err)
	}
	defer func() { _ = archive.Close() }()
	i := slices.IndexFunc(archive.File, isMetadata)
	if i < 0 {
		return "", fmt.Errorf("%s has no METADATA", path.Base(wheel))
	}
	return readMetadata(archive.File[i])
}

// UnpackedBytes returns how large a wheel says that its files are.
func UnpackedBytes(wheel string) (float64, error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path.Base(wheel), err)
	}
	defer func() { _ = archive.Close() }()
	var total float64 // which no claim can overflow
	for _, file := range archive.File {
		total += float64(file.UncompressedSize64)
	}
	return total, nil
}

// CopyWheel writes a wheel again, with some of its requirements replaced.
func CopyWheel(to io.Writer, wheel string, replacer Replacer) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	copied := zip.NewWriter(to)
	for _, file := range archive.File {
		if err := copyWheelFile(copied, file, replacer); err != nil {
			return err
		}
	}
	return copied.Close()
}

func copyWheelFile(to *zip.Writer, file *zip.File, replacer Replacer) error {
	if !isMetadata(file) {
		return to.Copy(file)
	}
	metadata, err := readMetadata(file)
	if err != nil {
		return err
	}
	content, err := to.Create(file.Name)
	if err != nil {
		return err
	}
	_, err = io.WriteString(content, string(metadata.Replaced(replacer)))
	return err
}

func isMetadata(file *zip.File) bool {
	matches, _ := path.Match("*.dist-info/METADATA", file.Name)
	return matches
}

func readMetadata(file *zip.File) (Metadata, error) {
	if file.UncompressedSize64 > textfile.MaxBytes { // the reader holds a file to its stated size
		return "", errors.New("a wheel's METADATA is too large")
	}
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return Metadata(text), err
}
