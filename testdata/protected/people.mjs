// A company's OIDC provider, with its own login form. As Okta does, it gives a person's groups only for the scope of
// that name, and leaves them out of the ID token.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [issuer, callback, socket] = process.argv.slice(2);
const groupsOf = (name) => (name.startsWith("admin") ? ["staff", "security"] : ["staff"]);
const provider = new Provider(issuer, {
  clients: [{ client_id: "vet", client_secret: "vet's secret", redirect_uris: [callback] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({ sub: name, email: name + "@corp.test", email_verified: true, groups: groupsOf(name) }),
  }),
});
createServer(provider.callback()).listen(socket);
