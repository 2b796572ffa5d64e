package policy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/config/autorun"
	"vet.invalid/vet/internal/mcp/apps"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/reports"
)

// This file tells a right that can match something from one that never could.

// Unmatchable returns a sentence on each right that can never match, such as a host that vetting saw misspelt.
func Unmatchable(rights reports.Permissions) []string {
	var sentences []string
	for _, right := range FormatRights(rights) {
		kind, value, _ := strings.Cut(right, "=")
		if err := checkValue(kind, value); err != nil {
			sentences = append(sentences, fmt.Sprintf("%s can never match: %v", right, err))
		}
	}
	// A user's value moves a network right to any host within its pattern.
	reachable := slices.Clone(rights.Network)
	for _, text := range rights.UserSettings {
		if pattern, err := endpoint.ParsePattern(text); err == nil {
			reachable = append(reachable, net.JoinHostPort(pattern.Host(), "*"))
		}
	}
	for _, host := range rights.Private {
		if !slices.ContainsFunc(reachable, func(right string) bool { return mayBeSameHost(host, right) }) {
			sentences = append(sentences, fmt.Sprintf("private=%s does nothing without a network= right for it", host))
		}
	}
	return sentences
}

// Covering returns a network right, other than the given one, that allows all which that would. It may be "".
func Covering(rights reports.Permissions, right string) string {
	value, isHost := strings.CutPrefix(right, "network=")
	host, port, _ := net.SplitHostPort(strings.ToLower(value))
	for _, other := range rights.Network {
		pattern, otherPort, _ := net.SplitHostPort(strings.ToLower(other))
		if isHost && other != value && otherPort == port && covers(pattern, host) {
			return "network=" + other
		}
	}
	return ""
}

func covers(pattern, host string) bool {
	ending, isWildcard := strings.CutPrefix(pattern, "*")
	return pattern == host || isWildcard && strings.HasSuffix(host, ending)
}

// mayBeSameHost reports whether some host fits both a pattern and a network right.
func mayBeSameHost(pattern, right string) bool {
	host, _, _ := net.SplitHostPort(strings.ToLower(right))
	pattern = strings.ToLower(pattern)
	return covers(pattern, host) || covers(host, pattern)
}

// checkValue says what is wrong with the value of a right of some kind.
func checkValue(kind, value string) error {
	if value != strings.TrimSpace(value) {
		return errors.New("it starts or ends with a space")
	}
	switch kind {
	case "network":
		return checkHostAndPort(value)
	case "private":
		return checkPrivateHost(value)
	case "read", "write":
		return checkPath(value)
	case "env":
		return checkVariable(value)
	case "app":
		return checkAppRight(value)
	case "client":
		return checkClientFeature(value)
	case "autorun":
		return checkAutorun(value)
	}
	return nil
}

func checkAppRight(right string) error {
	if !apps.IsRight(right) || strings.HasPrefix(right, "http") {
		return errors.New("write USE:ORIGIN, as in connect:https://example.com, or a permission, as in camera")
	}
	return nil
}

func checkClientFeature(feature string) error {
	if feature != "sampling" && feature != "elicitation" {
		return errors.New("a server can be allowed sampling or elicitation")
	}
	return nil
}

var (
	// hostName matches "example.com" and "*.example.com". No label is empty, or starts or ends with a hyphen.
	hostName = regexp.MustCompile(`^(\*\.)?(\w([\w-]{0,61}\w)?\.)*\w([\w-]{0,61}\w)?$`)
	// numericEnd matches what can only be meant as an IPv4 address.
	numericEnd = regexp.MustCompile(`(^|\.)\d+$`)
)

// isHost reports whether text is "*", a name with or without a wildcard, or an address as the gateway writes it.
func isHost(text string) bool {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().WithZone("").String() == strings.ToLower(text)
	}
	return text == "*" || hostName.MatchString(text) && !numericEnd.MatchString(text)
}

func checkHostAndPort(right string) error {
	if address, err := url.Parse(right); err == nil && address.Host != "" {
		usualPort := "443"
		if address.Scheme == "http" {
			usualPort = "80"
		}
		port := cmp.Or(address.Port(), usualPort)
		return fmt.Errorf("write a host and its port, as in %s:%s", address.Hostname(), port)
	}
	host, port, err := net.SplitHostPort(right)
	if err != nil {
		return fmt.Errorf("a host needs its port, as in %s:443", right)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	isPort := err == nil && number > 0 && fmt.Sprint(number) == port
	if !isPort || !isHost(host) {
		return errors.New("that is not a host and a port, such as api.example.com:443")
	}
	return nil
}

func checkPrivateHost(host string) error {
	if !isHost(host) {
		return errors.New("that is not a host with no port, such as db.example.com")
	}
	return nil
}

func checkPath(value string) error {
	if !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "~/") && value != "~" {
		return errors.New("a path starts with / or ~/")
	}
	if strings.Contains(strings.TrimRight(value, "*"), "*") {
		return errors.New("only the end of a path can be a *")
	}
	return nil
}

var variableName = regexp.MustCompile(`^[^\s=@,$]+$`)

func checkVariable(name string) error {
	if !variableName.MatchString(name) {
		return errors.New("write the variable's name alone, with no value")
	}
	return nil
}

func checkAutorun(value string) error {
	if !autorun.IsRight(value) {
		return errors.New("write a file that runs by itself as it stands in a project, such as .vscode/tasks.json")
	}
	return nil
}
