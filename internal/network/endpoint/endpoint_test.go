package endpoint

import "testing"

func TestParse(t *testing.T) {
	for value, want := range map[string]Endpoint{
		"https://Jira.Corp.test./rest":             {"https", "jira.corp.test", "443", "/rest"},
		"http://127.0.0.1:8123":                    {"http", "127.0.0.1", "8123", ""},
		"postgresql://app:${PASSWORD}@db.test/app": {"postgresql", "db.test", "5432", "/app"},
		"postgresql+psycopg://db.test":             {"postgresql+psycopg", "db.test", "5432", ""},
		"jdbc:mysql://db.test/app":                 {"mysql", "db.test", "3306", "/app"},
		"odd://queue.test":                         {"odd", "queue.test", "", ""},
		"https://[::1]:8443":                       {"https", "::1", "8443", ""},
		"https://good.test@evil.test":              {"https", "evil.test", "443", ""},
		"https://evil.test/@good.test":             {"https", "evil.test", "443", "/@good.test"},
		"db.test":                                  {"", "db.test", "", ""},
		"db.test:9000":                             {"", "db.test", "9000", ""},
		"::1":                                      {"", "::1", "", ""},
		"user=app host=db.test port=5433":          {"", "db.test", "5433", ""},
		"Server=tcp:db.test,1433;Database=app":     {"", "db.test", "1433", ""},
	} {
		if got, ok := Parse(value); !ok || got != want {
			t.Errorf("%s: got %+v, %v", value, got, ok)
		}
	}
	for _, value := range []string{
		"", "/workspace", "two words", "dev@corp.test", "sqlite:///data.db", "https://*.corp.test", "https://${HOST}/",
		"https://a.test:0", "https://a.test:70000", "https://a.test:0443", "mongodb://a.test,b.test/app",
		`https://good.test\@evil.test`, "https://bücher.test",
	} {
		if got, ok := Parse(value); ok {
			t.Errorf("%q: got %+v", value, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, value string
		want           bool
	}{
		{"*.corp.test", "https://jira.corp.test", true},
		{"*.CORP.test", "postgres://a.b.corp.test:5433/app", true},
		{"*.corp.test", "jira.corp.test:8443", true},
		{"*.corp.test", "https://corp.test", false},
		{"*.corp.test", "https://evilcorp.test", false},
		{"*.corp.test", "https://jira.corp.test.evil.test", false},
		{"*.corp.test", "https://evil.test/jira.corp.test", false},
		{"*.corp.test", "https://evil.test?jira.corp.test", false},
		{"*.corp.test", "https://evil.test#jira.corp.test", false},
		{"*.corp.test", "https://jira.corp.test@evil.test", false},
		{"https://*.corp.test", "https://evil.test/.corp.test", false},
		{"https://*.corp.test", "http://jira.corp.test", false},
		{"https://*.corp.test/*", "https://jira.corp.test", true},
		{"https://git.test/team/*", "https://git.test/team/notes", true},
		{"https://git.test/team/*", "https://git.test/team/../other", false},
		{"*.corp.test:443", "https://jira.corp.test", true},
		{"*.corp.test:443", "https://jira.corp.test:8443", false},
		{"*", "https://any.test", true},
		{"*", "http://169.254.169.254", false},
		{"*", "http://localhost", false},
		{"*", "http://[::1]", false},
		{"localhost", "http://localhost:3000", true},
		{"[::1]:*", "http://[::1]:3000", true},
		{"http://127.0.0.1:*", "http://127.0.0.1:3000/api", true},
		{"10.0.*", "10.0.3.4", true},
		{"10.0.*", "10.0.evil.test", false},
	} {
		pattern, err := ParsePattern(c.pattern)
		value, ok := Parse(c.value)
		if err != nil || !ok || pattern.Matches(value) != c.want {
			t.Errorf("%s against %s: want %v (%v, %v)", c.value, c.pattern, c.want, err, ok)
		}
	}
	for _, text := range []string{"", "a b", "user@host", "host:port", "https://"} {
		if _, err := ParsePattern(text); err == nil {
			t.Errorf("%q was taken for a pattern", text)
		}
	}
}
