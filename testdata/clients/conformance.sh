#!/usr/bin/env bash
# Runs the MCP conformance suite against the Go SDK's test server, directly and through vet run,
# in a network namespace with no route. Fails if a scenario passes only directly. Needs Node 22.
set -euo pipefail

if [[ ${1:-} == inside ]]; then
  cd "$HOME"
  ip link set lo up
  ./everything-server -http 127.0.0.1:7001 -stateless=false &
  "$VET" run suite --listen 127.0.0.1:7002 --tokens tokens &
  # The suite cannot send a token, so a relay adds it.
  node -e 'const http = require("http");
    http.createServer((from, to) => {
      const headers = {...from.headers, authorization: "Bearer 0123456789abcdef"};
      from.pipe(http.request({port: 7002, host: "127.0.0.1", path: from.url, method: from.method, headers}, (reply) => {
        to.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.pipe(to);
      }).on("error", () => to.destroy()));
    }).listen(7003, "127.0.0.1")' &
  sleep 2
  for way in direct:7001 gateway:7003; do
    node_modules/.bin/conformance server --suite all --url "http://127.0.0.1:${way#*:}/mcp" >"${way%:*}.log" 2>&1 || true
  done
  exit # which ends the process namespace, and all that is in it
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export VET="$PWD/bin/vet" VET_HOME="$work/vet" VET_CACHE="${VET_CACHE:-$work/cache}"
server=github.com/modelcontextprotocol/go-sdk/conformance/everything-server@v1.9.1
GOBIN=$work go install "$server"
npm install --silent --ignore-scripts --prefix "$work" @modelcontextprotocol/conformance@0.1.16
"$VET" submit "go:$server" --name suite >/dev/null 2>&1 || (($? == 3))
"$VET" approve suite --reason conformance --grant client=sampling --grant client=elicitation
echo "suite 0123456789abcdef" >"$work/tokens"
isolate=(unshare --net --pid --fork --mount-proc)
((EUID == 0)) || isolate+=(--map-root-user)
"${isolate[@]}" env -i PATH="$PATH" HOME="$work" VET="$VET" VET_HOME="$VET_HOME" VET_CACHE="$VET_CACHE" "$(realpath "$0")" inside

passed() { grep '^✓' "$work/$1.log" | sort; }
echo "Scenarios passed: $(passed direct | wc -l) directly, $(passed gateway | wc -l) through the gateway, of $(grep -c '^[✓✗]' "$work/direct.log")"
if comm -23 <(passed direct) <(passed gateway) | grep .; then
  cat "$work/gateway.log"
  exit 1
fi
passed direct | grep -q .
