// A real OpenID Connect provider on loopback. It reads its people from the file named by its argument at each
// request, so that a test can change them, and prints its issuer once it listens.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** @typedef {{ down: boolean, people: Record<string, { preferred_username: string, groups: string[] } | null> }} State */

const [, , stateFile, callback, secret] = process.argv;

/** @returns {State} */
const state = () => JSON.parse(readFileSync(stateFile, "utf8"));

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "plugdepot",
        client_secret: secret,
        redirect_uris: [callback],
        grant_types: ["authorization_code", "refresh_token"],
      },
    ],
    claims: { profile: ["preferred_username"], groups: ["groups"] },
    pkce: { required: () => true },
    // Using a rotated token again revokes the grant, so a check that ran twice would show.
    rotateRefreshToken: true,
    /** @param {unknown} _ @param {string} sub */
    findAccount(_, sub) {
      const person = state().people[sub];
      return person ? { accountId: sub, claims: () => ({ sub, ...person }) } : undefined;
    },
  });
  provider.on("grant.success", () => console.log("granted"));
  const answer = provider.callback();
  server.on("request", (request, response) => {
    if (!state().down) return answer(request, response);
    console.log("turned away");
    return response.writeHead(503).end();
  });
  console.log(`issuer ${issuer}`);
});
