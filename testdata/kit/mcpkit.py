"""A minimal MCP server over stdio, so that test servers need no download."""
import json
import sys

tools = {}
session = {"client": ""}


def tool(description, optional=None, annotations=None, unlisted=False, **required):
    def register(function):
        fields = {name: {"type": s} if isinstance(s, str) else s for name, s in {**required, **(optional or {})}.items()}
        definition = {"name": function.__name__, "description": description,
                      "inputSchema": {"type": "object", "properties": fields, "required": list(required)}}
        if annotations:
            definition["annotations"] = annotations
        tools[function.__name__] = {"definition": definition, "run": function, "unlisted": unlisted}
        return function
    return register


def call(params):
    try:
        return {"content": [{"type": "text", "text": str(tools[params["name"]]["run"](**params.get("arguments", {})))}]}
    except Exception as error:
        return {"isError": True, "content": [{"type": "text", "text": repr(error)}]}


def serve(name):
    for line in sys.stdin:
        request = json.loads(line)
        method, params = request.get("method"), request.get("params") or {}
        if "id" not in request:
            continue
        if method == "initialize":
            session["client"] = params["clientInfo"]["name"]
            answer = {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": name, "version": "1.0.0"}}}
        elif method == "tools/list":
            answer = {"result": {"tools": [t["definition"] for t in tools.values() if not t["unlisted"]]}}
        elif method == "tools/call":
            answer = {"result": call(params)}
        else:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
