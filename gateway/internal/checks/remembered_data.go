package checks

import "strings"

// rememberedData shows the session's memory of flows what a server returns. It comes before the checks that take
// things out, since a client may act on an order of which only a part was removed.
type rememberedData struct {
	remember func(tool string, arguments, data []byte)
}

func (c rememberedData) Check(m Message) Decision {
	isOfTask := strings.HasPrefix(m.Request.Method, "tasks/") || m.Method == "notifications/tasks"
	switch {
	case c.remember == nil:
	case m.Request.Method == "tools/call":
		c.remember(m.Request.Name, m.Request.Arguments, m.Fields[payloadKey(m)])
	case m.Request.IsCall() || isOfTask:
		c.remember("", nil, m.Fields[payloadKey(m)])
	}
	return forward(m)
}
