package sandboxspec

import (
	"fmt"
	"testing"
)

func TestASandboxTakesEachLiteralAddressThatIsGranted(t *testing.T) {
	rights := []string{
		"db.test:5432", "*:443", "127.0.0.1:80", "0.0.0.0:80", "[2001:db8::1]:443",
		"203.0.113.9:5432", "203.0.113.9:5433", "192.0.2.1:*",
	}
	if got := fmt.Sprint(literalAddresses(rights)); got != "[203.0.113.9 192.0.2.1]" {
		t.Errorf("got %s", got)
	}
}
