// A real authorization server, at which a person is signed in as soon as they arrive, and agrees to everything.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const resource = "http://localhost:3000/mcp";
const scope = "notes:read notes:write notes:admin";
const confidential = (id, grants) => ({
  client_id: id, client_secret: `the ${id} job's secret`, grant_types: grants, redirect_uris: [], response_types: [],
});

const provider = new Provider("http://localhost:3001", {
  clients: [confidential("nightly", ["client_credentials"]), confidential("server", [])],
  ttl: { AccessToken: 3, ClientCredentials: 3 },
  clockTolerance: 0,
  rotateRefreshToken: true,
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    resourceIndicators: { enabled: true, getResourceServerInfo: (_, audience) => ({ scope, audience }) },
  },
});
for (const kind of ["access_token", "refresh_token"]) {
  provider.on(`${kind}.saved`, (token) => appendFileSync("issued", token.jti + "\n"));
}

const serve = provider.callback();
createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return serve(request, response);
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, params.scope);
  const outcome = { login: { accountId: "ada" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, outcome);
}).listen(3001);
