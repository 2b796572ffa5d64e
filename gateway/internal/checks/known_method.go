package checks

import (
	"slices"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

var clientRequests = []string{
	"initialize", "server/discover", "ping", "logging/setLevel", "completion/complete", "subscriptions/listen",
	"tools/list", "tools/call",
	"prompts/list", "prompts/get",
	"resources/list", "resources/templates/list", "resources/read", "resources/subscribe", "resources/unsubscribe",
	"tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update",
}

var clientNotifications = []string{
	"notifications/initialized",
	"notifications/cancelled",
	"notifications/progress",
	"notifications/tasks/status",
}

// serverRequests leaves out ping and roots/list, which the session answers itself.
var serverRequests = []string{"sampling/createMessage", "elicitation/create"}

var serverNotifications = []string{
	"notifications/message",
	"notifications/progress",
	"notifications/cancelled",
	"notifications/resources/updated",
	"notifications/tasks",
	"notifications/tasks/status",
	"notifications/tools/list_changed",
	"notifications/prompts/list_changed",
	"notifications/resources/list_changed",
	"notifications/elicitation/complete",
	"notifications/subscriptions/acknowledged",
}

// knownMethod lets through only the methods that the gateway knows, since it cannot check any other.
type knownMethod struct {
	requests      []string
	notifications []string
}

func (c knownMethod) Check(m Message) Decision {
	switch {
	case m.IsRequest() && !slices.Contains(c.requests, m.Method):
		return refuse(jsonrpc.Errorf(m.ID, jsonrpc.MethodNotFound, "Method not found"))
	case m.IsNotification() && !slices.Contains(c.notifications, m.Method):
		return drop()
	default:
		return forward(m)
	}
}
