package launch

// Advice says what to add to vet.yaml, given what a server printed as it failed to start.
func Advice(string) string {
	return "give it what it asks for with --env NAME=VALUE, or with arguments after --, or in vet.yaml"
}

// Amend changes the plan after a failed start, and reports whether it did.
func (p *Plan) Amend(string) bool { return false }
