package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"vet.invalid/vet/gateway/internal/accounts"
	"vet.invalid/vet/internal/network/account"
	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// serveAccount lets a person see and change what the gateway holds for them.
func (l *Listener) serveAccount(w http.ResponseWriter, r *http.Request) {
	caller, isKnown := l.oidc.Identify(w, r)
	if !isKnown {
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodPatch {
		http.Error(w, "use GET or PATCH", http.StatusMethodNotAllowed)
		return
	}
	u := l.userOf(caller)
	approvals, err := l.approvalsFor(r.Context(), u)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if r.Method == http.MethodPatch {
		if err := l.changeAccount(w, r, u, approvals); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	profile, err := u.profile()
	if err != nil {
		l.gateway.audit.Say("%v", err)
		http.Error(w, "your account cannot be read", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(account.Summary{
		User:        u.Name,
		Groups:      append([]string{}, u.Groups...),
		Credentials: append([]string{}, slices.Sorted(maps.Keys(profile.Credentials))...),
		Settings:    profile.Settings,
		Hosted:      hostedAmong(approvals),
	})
}

// approvalsFor returns those of the servers that a user may use now.
func (l *Listener) approvalsFor(ctx context.Context, u user) ([]registry.Approval, error) {
	references, err := l.names(ctx)
	var approvals []registry.Approval
	for _, reference := range references {
		known, err := l.gateway.approvals.get(ctx, l.gateway, reference)
		if err == nil && l.gateway.checkIsFor(u, known.Name) == nil {
			approvals = append(approvals, known.Approval)
		}
	}
	return approvals, err
}

func hostedAmong(approvals []registry.Approval) map[string]account.Hosted {
	hosted := map[string]account.Hosted{}
	for _, approval := range approvals {
		if signIn := approval.Launch.SignIn; signIn != nil {
			hosted[approval.Name] = account.Hosted{URL: approval.Launch.Transport, SignIn: *signIn}
		}
	}
	return hosted
}

func (l *Listener) changeAccount(w http.ResponseWriter, r *http.Request, u user, approvals []registry.Approval) error {
	var change account.Change
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, account.MaxBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&change); err != nil {
		return fmt.Errorf("the change cannot be read: %w", err)
	}
	if len(change.Credentials)+len(change.Settings)+len(change.Logins) == 0 {
		return nil
	}
	if err := checkAreTaken(change, approvals); err != nil {
		return err
	}
	if err := l.changeLogins(r.Context(), u, change.Logins, hostedAmong(approvals)); err != nil {
		return err
	}
	values := accounts.Profile{Credentials: change.Credentials, Settings: change.Settings}
	if err := u.account.Update(values); err != nil {
		return err
	}
	l.gateway.audit.Record(registry.Event{Kind: "account", At: time.Now().UTC(), Detail: u.named(map[string]any{
		"credentials": slices.Sorted(maps.Keys(change.Credentials)),
		"settings":    slices.Sorted(maps.Keys(change.Settings)),
		"logins":      slices.Sorted(maps.Keys(change.Logins)),
	})})
	return nil
}

// checkAreTaken refuses a value that none of the user's servers takes, which is mostly a slip.
func checkAreTaken(change account.Change, approvals []registry.Approval) error {
	var held []string
	for _, approval := range approvals {
		held = append(held, approval.Permissions.Env...)
	}
	for name, value := range change.Credentials {
		if value != "" && !slices.Contains(held, name) {
			return fmt.Errorf("none of your servers is approved to hold %q%s", name, suggest.Hint(name, held))
		}
	}
	for name, value := range change.Settings {
		takes := func(a registry.Approval) bool {
			return len(policy.LeftToUsers(a.Launch, a.Permissions, []string{name + "=" + value})) > 0
		}
		if value != "" && !slices.ContainsFunc(approvals, takes) {
			return fmt.Errorf("none of your servers leaves a setting %q to its users", name)
		}
	}
	return nil
}

func (l *Listener) changeLogins(
	ctx context.Context, u user, changes map[string]json.RawMessage, hosted map[string]account.Hosted,
) error {
	logins := l.gateway.loginsOf(u)
	for name, exported := range changes {
		server, isHosted := hosted[name]
		var err error
		switch {
		case !isHosted:
			err = fmt.Errorf("%q is none of your hosted servers", name)
		case string(exported) == "null":
			_, err = logins.SignOut(ctx, server.URL)
		default:
			err = logins.Import(ctx, server.URL, server.SignIn, exported)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
