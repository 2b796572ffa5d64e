// A minimal MCP server over stdio, so that test servers need no download.
package main

import (
	"encoding/json"
	"os"
)

type tool struct {
	name, description string
	input             []string // the names of its string parameters
	run               func(args map[string]string) (string, error)
}

type object = map[string]any

var client string

func serve(name string, tools ...tool) {
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var request struct {
			ID     any
			Method string
			Params struct {
				Name, ProtocolVersion string
				ClientInfo            struct{ Name string }
				Arguments             map[string]string
			}
		}
		if in.Decode(&request) != nil {
			return
		}
		answer := object{"jsonrpc": "2.0", "id": request.ID}
		switch request.Method {
		case "initialize":
			client = request.Params.ClientInfo.Name
			answer["result"] = object{"protocolVersion": request.Params.ProtocolVersion, "capabilities": object{"tools": object{}}, "serverInfo": object{"name": name, "version": "1.0.0"}}
		case "tools/list":
			answer["result"] = object{"tools": describe(tools)}
		case "tools/call":
			answer["result"] = call(tools, request.Params.Name, request.Params.Arguments)
		default:
			answer["error"] = object{"code": -32601, "message": "Method not found"}
		}
		if request.ID != nil && out.Encode(answer) != nil {
			return
		}
	}
}

func describe(tools []tool) (definitions []object) {
	for _, t := range tools {
		properties := object{}
		for _, name := range t.input {
			properties[name] = object{"type": "string"}
		}
		schema := object{"type": "object", "properties": properties, "required": append([]string{}, t.input...)}
		definitions = append(definitions, object{"name": t.name, "description": t.description, "inputSchema": schema})
	}
	return definitions
}

func call(tools []tool, name string, args map[string]string) object {
	text, failed := "unknown tool", true
	for _, t := range tools {
		if t.name == name {
			result, err := t.run(args)
			if text, failed = result, err != nil; failed {
				text = err.Error()
			}
		}
	}
	return object{"isError": failed, "content": []object{{"type": "text", "text": text}}}
}
