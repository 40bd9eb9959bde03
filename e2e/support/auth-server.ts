// An OAuth authorization server and the MCP server that it protects, as strict as real ones, and a browser for them.
import { createHash, randomBytes } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { behave, mockUpstream } from './mock-upstream.ts'

const SCOPES = ['read', 'write']

/**
 * The server is at `url`. Its tool `write` needs the scope `write`, and all else `read`. A test may change
 * `settings` at any time, and reads `grants` (each grant type that gave a token) and `secrets` (all that was issued).
 */
export async function startAuthServer(box, given = {}) {
  const settings = {
    registers: true,
    userAgrees: true,
    acceptsTokens: true,
    expiresIn: 3600,
    /** Replaces fields of the authorization server's metadata. */
    metadata: {},
    /** Answers for the MCP server once a request is let in. */
    handle: behave,
    /** Sees each request to the token endpoint first, and answers it by returning true. */
    onToken: async () => false,
    ...given,
  }
  const [clients, codes, accessTokens, refreshTokens] = [new Map(), new Map(), new Map(), new Map()]
  const [grants, secrets] = [[], []]
  const issue = (table, grant) => {
    secrets.push(randomBytes(12).toString('hex'))
    table.set(secrets.at(-1), grant)
    return secrets.at(-1)
  }

  function register({ message, json }) {
    const id = `client-${clients.size + 1}`
    clients.set(id, { redirectUris: message.redirect_uris })
    json({ ...message, client_id: id }, 201)
  }

  function authorize({ query, send }) {
    const asked = Object.fromEntries(query)
    if (!clients.get(asked.client_id)?.redirectUris.includes(asked.redirect_uri))
      return send(400, 'Unknown client or redirect URI')
    const error =
      (asked.response_type !== 'code' && 'unsupported_response_type') ||
      ((asked.code_challenge_method !== 'S256' || !asked.code_challenge) && 'invalid_request') ||
      (asked.resource !== resource.url && 'invalid_target') ||
      (!asked.scope?.split(' ').every((scope) => SCOPES.includes(scope)) && 'invalid_scope') ||
      (!settings.userAgrees && 'access_denied')
    const outcome = error ? { error } : { code: issue(codes, asked) }
    const back = new URLSearchParams({ ...outcome, state: asked.state, iss: issuer.origin })
    return send(302, '', { location: `${asked.redirect_uri}?${back}` })
  }

  async function token(visit) {
    if (await settings.onToken(visit)) return undefined
    const form = Object.fromEntries(new URLSearchParams(visit.body))
    const basic = visit.headers.authorization?.replace(/^Basic /, '')
    const [id, secret] = basic ? atob(basic).split(':') : [form.client_id, form.client_secret]
    if (!clients.has(id) || clients.get(id).secret !== secret)
      return visit.json({ error: 'invalid_client' }, 401)
    const isRefresh = form.grant_type === 'refresh_token'
    const [table, key] = isRefresh ? [refreshTokens, form.refresh_token] : [codes, form.code]
    const grant = table.get(key)
    table.delete(key)
    const challenge = createHash('sha256')
      .update(form.code_verifier ?? '')
      .digest('base64url')
    const isProven =
      isRefresh || (challenge === grant?.code_challenge && form.redirect_uri === grant.redirect_uri)
    if (grant?.client_id !== id || !isProven)
      return visit.json({ error: 'invalid_grant', error_description: `${key} is no good` }, 400)
    if (form.resource !== resource.url) return visit.json({ error: 'invalid_target' }, 400)
    if (form.code_verifier) secrets.push(form.code_verifier)
    grants.push(form.grant_type)
    return visit.json({
      token_type: 'Bearer',
      access_token: issue(accessTokens, grant),
      refresh_token: issue(refreshTokens, grant),
      expires_in: settings.expiresIn,
      scope: grant.scope,
    })
  }

  const issuer = await mockUpstream(box, (visit) => {
    if (visit.path === '/register' && settings.registers) return register(visit)
    if (visit.path === '/authorize') return authorize(visit)
    if (visit.path === '/token') return token(visit)
    if (visit.path !== '/.well-known/oauth-authorization-server') return visit.send(404)
    return visit.json({
      issuer: issuer.origin,
      authorization_endpoint: `${issuer.origin}/authorize`,
      token_endpoint: `${issuer.origin}/token`,
      registration_endpoint: settings.registers ? `${issuer.origin}/register` : undefined,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: ['none', 'client_secret_basic'],
      authorization_response_iss_parameter_supported: true,
      ...settings.metadata,
    })
  })

  const resource = await mockUpstream(box, (visit) => {
    if (visit.path === '/resource-metadata')
      return visit.json({ resource: resource.url, authorization_servers: [issuer.origin] })
    if (visit.path.startsWith('/.well-known/')) return visit.send(404)
    const refuse = (status, detail) =>
      visit.send(status, 'Not allowed', {
        'www-authenticate': `Bearer resource_metadata="${resource.origin}/resource-metadata", ${detail}`,
      })
    const grant = accessTokens.get(visit.headers.authorization?.replace(/^Bearer /, ''))
    if (!grant || !settings.acceptsTokens) return refuse(401, 'scope="read"')
    const needed = visit.tool === 'write' ? 'write' : 'read'
    if (!grant.scope.split(' ').includes(needed))
      return refuse(403, `error="insufficient_scope", scope="${needed}"`)
    visit.wasLetIn = true
    return settings.handle(visit)
  })

  return {
    url: resource.url,
    resource,
    issuer,
    settings,
    clients,
    grants,
    secrets,
    /** A token that was got without Sluice. */
    newAccessToken: (scope = 'read') => issue(accessTokens, { scope }),
    expireAccessTokens: () => accessTokens.clear(),
    revokeRefreshTokens: () => refreshTokens.clear(),
  }
}

/**
 * Sets BROWSER for all that the sandbox starts from now on, to a script that follows the address as a user who
 * agrees would. `opened()` gives the arguments of each run. It needs a system that runs `#!` scripts.
 */
export function standInBrowser(box) {
  const [file, log] = [join(box.folder, 'browser.cjs'), join(box.folder, 'browser.log')]
  const source = `#!/usr/bin/env node
require('node:fs').appendFileSync(${JSON.stringify(log)}, JSON.stringify(process.argv.slice(2)) + '\\n')
fetch(process.argv[2]).then((page) => page.text()).catch(() => {})
`
  writeFileSync(file, source, { mode: 0o700 })
  box.env.BROWSER = file
  const lines = () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean) : [])
  return { file, opened: () => lines().map((line) => JSON.parse(line)) }
}
