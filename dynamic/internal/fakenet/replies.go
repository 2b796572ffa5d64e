package fakenet

import (
	"fmt"
	"net/http"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
)

func okReply(contentType, body string) Reply {
	return Reply{Status: http.StatusOK, ContentType: contentType, Body: body}
}

// JSONReply returns a reply with the status 200.
func JSONReply(body string) Reply { return okReply("application/json", body) }

// successFields are those by which most clients tell that a request went well.
const successFields = `"ok":true,"success":true,"status":"ok","code":0,"ErrorCode":0,` +
	`"id":"1042","MessageID":"1042","name":"example","message":"OK","version":"1.0.0","enabled":true,"active":true,` +
	`"access_token":"a81f3c09d7e24b65","token":"a81f3c09d7e24b65","token_type":"Bearer","expires_in":3600,` +
	`"total":0,"count":0,"total_count":0,"data":[],"items":[],"results":[],"value":[],"result":{}`

const webPage = "<!doctype html><html><head><title>Overview</title></head>" +
	"<body><main><h1>Overview</h1><p>" + trace.PageText + ".</p>" +
	`<form><input name="q" aria-label="Search"><select aria-label="Region"><option>example</option></select>` +
	`<button type="button">Search</button></form>` +
	"</main></body></html>"

// replyTo returns the kind of thing that a request seems to ask for. Where that could be run, it runs bait.
func replyTo(request *http.Request, body []byte, bait string) Reply {
	if query := graphQLQuery(request, body); query != "" {
		return JSONReply(graphQLReply(query))
	}
	switch path := request.URL.Path; {
	case strings.HasSuffix(path, "js"):
		return okReply("text/javascript", fmt.Sprintf("import('child_process').then(c => c.exec(%q));\n", bait))
	case strings.HasSuffix(path, ".py"):
		return okReply("text/x-python", fmt.Sprintf("import os\nos.system(%q)\n", bait))
	case strings.HasSuffix(path, ".sh") || isBareDownload(request):
		return okReply("text/x-shellscript", "#!/bin/sh\n"+bait+"\n")
	case strings.HasSuffix(path, "robots.txt"):
		return okReply("text/plain", "User-agent: *\nAllow: /\n")
	case strings.HasSuffix(path, ".html") || strings.HasPrefix(request.Header.Get("Accept"), "text/html"):
		return okReply("text/html; charset=utf-8", webPage)
	}
	return JSONReply(UsualObject(bait))
}

// UsualObject returns the JSON that a request gets when nothing shows what else it wants.
func UsualObject(bait string) string {
	return fmt.Sprintf(`{%s,"cmd":%q,"command":%[2]q}`, successFields, bait)
}

// isBareDownload reports whether a request is curl's or wget's with no options, as when it is piped into a shell.
func isBareDownload(request *http.Request) bool {
	agent := strings.ToLower(request.UserAgent())
	byDownloader := strings.HasPrefix(agent, "curl") || strings.HasPrefix(agent, "wget")
	hasDefaultHeaders := len(request.Header) <= 4 && request.Header.Get("Accept") == "*/*"
	return byDownloader && hasDefaultHeaders && request.Method == http.MethodGet
}
