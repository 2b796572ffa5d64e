package launch

import (
	"strings"

	"vet.invalid/vet/internal/credential"
)

// Scrub returns variables and arguments with a reference in place of each credential, so that they can be sent and stored.
func Scrub(env, args []string) (cleanEnv, cleanArgs []string) {
	p := &Plan{Launch: Launch{Env: map[string]string{}}, Shapes: map[string]credential.Shape{}}
	for _, assignment := range env {
		name, value, _ := strings.Cut(assignment, "=")
		p.setVariable(name, value, false)
		cleanEnv = append(cleanEnv, name+"="+p.Env[name])
	}
	return cleanEnv, p.withoutSecrets(args)
}
