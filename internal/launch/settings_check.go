package launch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/internal/text/words"
)

const maxSettingBytes = 4096

var (
	settingName = regexp.MustCompile(`^[\w.-]+$`)
	// loadingVariable matches the variables by which a loader, a runtime or a common program finds code or trust.
	loadingVariable = regexp.MustCompile(`(?i)^(` +
		`(LD|DYLD|GLIBC|NPM_CONFIG|PIP|UV|OPENSSL|SSL_CERT|XDG|GIT_CONFIG|BASH_FUNC)_.*|(PYTHON|PERL5|RUBY).*|` +
		`NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_.*|REPL_.*|COMPILE_CACHE|V8_COVERAGE|ICU_DATA)|` +
		`PATH|HOME|ENV|BASH_ENV|SHELLOPTS|PS4|IFS|CLASSPATH|GCONV_PATH|LOCPATH|VIRTUAL_ENV|BROWSER|` +
		`_?(JAVA|JDK)_.*OPTIONS|GIT_(SSH|EXTERNAL_DIFF|TEMPLATE_DIR)|DOTNET_STARTUP_HOOKS)$`)
	// codeFile matches the path of a script or a library.
	codeFile = regexp.MustCompile(`^[^:]*\.([mc]?[jt]s|py|pyz|sh|so|node|wasm|jar)$`)
)

// codeWords end the name of a setting that says what to run or load, as in --plugin or CHROME_EXECUTABLE_PATH.
const codeWords = "command cmd exec executable bin binary script scripts plugin plugins preload require loader " +
	"eval shell interpreter module modules editor pager askpass"

// ParseSettings reads assignments of the form SETTING=VALUE, and returns the values by the settings' own names.
func ParseSettings(l Launch, assignments []string) (map[string]string, error) {
	values := map[string]string{}
	for i, assignment := range assignments {
		name, value, isAssignment := strings.Cut(assignment, "=")
		if !isAssignment || !settingName.MatchString(name) {
			// The assignment is not quoted, since it may be a secret that was given with no name.
			return nil, fmt.Errorf("--set takes SETTING=VALUE, and number %d does not start with a setting's name", i+1)
		}
		setting, err := FindSetting(l, name)
		if err != nil {
			return nil, err
		}
		value = strings.TrimSpace(value) // as it may be pasted
		if err := setting.CheckValue(value); err != nil {
			return nil, err
		}
		if earlier, isRepeated := values[setting.Name]; isRepeated && earlier != value {
			return nil, fmt.Errorf("%s is given two values; keep one", setting.Name)
		}
		values[setting.Name] = value
	}
	return values, nil
}

// CheckSettable refuses a setting to which no one may give another value.
func (s Setting) CheckSettable() error {
	if s.IsCredential() {
		return fmt.Errorf("%s is a credential, and settings are signed and published\n"+
			"  next: each user gives it in the variable %s, or with vet run --credential %[2]s=file:PATH",
			s.Name, strings.Trim(s.Value, "${}"))
	}
	if s.choosesCode() {
		return fmt.Errorf("%s changes what code runs, so it stays as it was vetted\n"+
			"  next: submit the server again with the other value", s.Name)
	}
	return nil
}

func (s Setting) choosesCode() bool {
	if !s.isArgument && loadingVariable.MatchString(s.Name) {
		return true
	}
	name := words.Split(s.Name)
	if codeFile.MatchString(s.Value) && !words.Last(name, "host hostname domain") { // .sh and .so end hosts too
		return true
	}
	if words.Last(name, "path file dir directory") {
		name = name[:len(name)-1]
	}
	return len(name) > 0 && words.Any(name[len(name)-1:], codeWords)
}

// CheckValue refuses a value that the setting cannot be given. Its errors never quote the value.
func (s Setting) CheckValue(value string) error {
	if err := s.CheckSettable(); err != nil {
		return err
	}
	if err := checkText(value); err != nil {
		return fmt.Errorf("the value of %s %w", s.Name, err)
	}
	if s.isArgument && s.prefix == "" && isFlag(value) {
		return fmt.Errorf("the value of %s cannot start with a dash, since the server would take it for a flag", s.Name)
	}
	clean, secrets := s.withoutSecrets(value)
	if len(secrets) == 0 {
		return nil
	}
	return fmt.Errorf("the value of %s holds a secret, and settings are signed, logged and published\n"+
		"  next: write it as %s; each user then gives the credential in the variable %s, "+
		"or with vet run --credential %[3]s=file:PATH",
		s.Name, safetext.ShellWords(s.Name+"="+clean), secrets[0])
}

// withoutSecrets returns a value with a reference in place of each secret in it, and the names of those.
func (s Setting) withoutSecrets(value string) (clean string, names []string) {
	owner := s.Variable()
	// An account's or a project's id looks random too.
	isID := words.Last(words.Split(s.Name), "id") && credential.PrefixOf(value) == ""
	if !isID && credential.IsValue(value) {
		return referenceTo(owner), []string{owner}
	}
	p := emptyPlan()
	p.mask = func(name, secret string) string {
		if isReference(secret) {
			return secret
		}
		names = append(names, name)
		return referenceTo(name)
	}
	clean = p.scrubText(owner, value)
	return clean, names
}

func checkText(value string) error {
	switch {
	case value == "":
		return errors.New("is empty")
	case len(value) > maxSettingBytes:
		return fmt.Errorf("is longer than %d bytes", maxSettingBytes)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, isInvisible):
		return errors.New("holds a line break, or another character that cannot be seen")
	case blank.MatchString(value):
		return errors.New("holds a blank that is not filled in")
	}
	return nil
}

func isInvisible(r rune) bool { return r != ' ' && !unicode.IsPrint(r) }
