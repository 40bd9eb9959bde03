import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { standInBrowser, startAuthServer } from '../support/auth-server.ts'
import { filesHolding } from '../support/files.ts'
import { behave, mockUpstream } from '../support/mock-upstream.ts'
import { MODES, recorded, send, startBridge, startReverseProxy, toolCall } from '../support/remote.ts'
import { isWindows, test } from '../support/test.ts'

const [CODE, REFRESH] = ['authorization_code', 'refresh_token']
const outcomeOf = async (call) => {
  const { result, error } = await call
  return result?.content[0].text ?? error.message
}
const setUp = async (box, settings) => ({
  auth: await startAuthServer(box, settings),
  browser: standInBrowser(box),
})

// The stand-in browser is a `#!` script.
describe.skipIf(isWindows)('OAuth', () => {
  test.for(MODES)(
    '%s signs in at the first 401, refreshes, widens its scope, and leaks nothing',
    async ([, start], { box }) => {
      const { auth, browser } = await setUp(box)
      const remote = await start(box, auth.url)
      const call = (name) => outcomeOf(remote.call(name))
      expect(await Promise.all([call('a'), call('b')])).toEqual(['a', 'b'])
      auth.expireAccessTokens()
      expect(await Promise.all([call('c'), call('d')])).toEqual(['c', 'd'])
      expect(auth.grants).toEqual([CODE, REFRESH])
      expect(await call('write')).toBe('write')
      expect(new URL(browser.opened()[1][0]).searchParams.get('scope')).toBe('read write')

      // The server forgets all: tokens, and the client too.
      auth.expireAccessTokens()
      auth.clients.clear()
      expect(await call('e')).toBe('e')
      expect(auth.grants).toEqual([CODE, REFRESH, CODE, CODE])
      expect(browser.opened()).toHaveLength(3)
      expect(auth.resource.seen.filter(({ wasLetIn }) => wasLetIn)).toHaveLength(6)
      await remote.stop()

      const folder = join(box.home, 'oauth')
      const [file, ...others] = readdirSync(folder).map((name) => join(folder, name))
      expect(others).toEqual([])
      expect([statSync(folder).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600])
      const holders = () => [...new Set(auth.secrets.flatMap((secret) => filesHolding(box.folder, secret)))]
      expect(holders()).toEqual([file])
      const store = recorded(box)
      expect(store.text()).toMatch(
        /Sign-in: starting.*\/register: 201.*waiting for you.*\/token: 200.*Sign-in: done.*token is refreshed/s,
      )
      expect(store.call('write').http.map(({ status }) => status)).toEqual([403, 200])
      expect(store.call('write').http[1].requestHeaders).toContainEqual(['authorization', '[REDACTED]'])
      expect(holders()).toEqual([file])
      for (const secret of auth.secrets) expect(remote.peer.stderr).not.toContain(secret)
    },
  )

  test('login gives a token for that upstream alone, which is refreshed ahead of its end, until logout', async ({
    box,
  }) => {
    const { auth, browser } = await setUp(box, { expiresIn: 5 })
    expect(await box.run('login', auth.url, '--scope', 'write')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching('Signed in'),
    })
    auth.settings.expiresIn = 3600
    const bridge = startBridge(box, auth.url, ['--no-open'])
    expect(await outcomeOf(bridge.call('write'))).toBe('write')
    expect(auth.resource.callsOf('write')).toHaveLength(1)
    expect(auth.grants).toEqual([CODE, REFRESH])

    const other = await mockUpstream(box)
    auth.settings.handle = (visit) => visit.send(307, '', { location: other.url })
    expect(await outcomeOf(bridge.call('moved'))).toBe('moved')
    await startBridge(box, other.url).call('other')
    expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined])
    auth.settings.handle = behave

    expect((await box.run('logout', auth.url)).stdout).toMatch('Signed out')
    expect(readdirSync(join(box.home, 'oauth'))).toEqual([])
    const waiting = bridge.call('again')
    const address = await bridge.peer.until(() => /to sign in, open (\S+)\n/.exec(bridge.peer.stderr)?.[1])
    const callback = new URL(address).searchParams.get('redirect_uri')
    expect((await fetch(`${callback}?code=x&state=wrong`)).status).toBe(400)
    expect(await (await fetch(address)).text()).toMatch('Sluice is signed in')
    expect(await outcomeOf(waiting)).toBe('again')
    expect(browser.opened()).toHaveLength(1)
  })

  test('a server that registers no clients takes a given one, which is remembered', async ({ box }) => {
    const { auth } = await setUp(box, { registers: false })
    expect(await box.run('login', auth.url)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching('give --client-id'),
    })
    const { port, close } = await mockUpstream(box)
    close()
    auth.clients.set('mine', { secret: 'marker-secret', redirectUris: [`http://127.0.0.1:${port}/callback`] })
    const env = { SLUICE_OAUTH_CLIENT_SECRET: 'marker-secret' }
    expect(
      await box.start(['login', auth.url, '--client-id', 'mine', '--callback-port', `${port}`], { env })
        .exited,
    ).toBe(0)
    auth.expireAccessTokens()
    expect(await outcomeOf(startBridge(box, auth.url).call('write'))).toBe('write')
    expect(auth.grants).toEqual([CODE, REFRESH, CODE])
    expect(filesHolding(box.folder, 'marker-secret')).toEqual([expect.stringContaining('oauth')])
  })

  test('several wrappers share one sign-in and one refresh', async ({ box }) => {
    const { auth, browser } = await setUp(box)
    const bridges = [1, 2, 3].map(() => startBridge(box, auth.url))
    for (const name of ['first', 'second']) {
      // No token is given out until every wrapper has been refused.
      auth.settings.onToken = async () => {
        await expect.poll(() => auth.resource.callsOf(name).length).toBeGreaterThanOrEqual(3)
      }
      expect(await Promise.all(bridges.map(({ call }) => outcomeOf(call(name))))).toEqual([name, name, name])
      auth.expireAccessTokens()
    }
    expect(auth.grants).toEqual([CODE, REFRESH])
    expect(auth.issuer.seen.filter(({ path }) => path === '/token')).toHaveLength(2)
    expect(browser.opened()).toHaveLength(1)
  })

  test('only a safe address is opened, as one argument', async ({ box }) => {
    const { auth, browser } = await setUp(box)
    for (const address of ['file:///nothing', 'demo-app://sign-in']) {
      auth.settings.metadata = { authorization_endpoint: address }
      expect(await box.run('login', auth.url)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching('was not opened'),
      })
    }
    expect(browser.opened()).toEqual([])
    const note = `a b "c" 'd' $HOME;`
    auth.settings.metadata = { authorization_endpoint: `${auth.issuer.origin}/authorize?note=${note}` }
    expect((await box.run('login', auth.url)).code).toBe(0)
    expect(
      browser.opened().map((args) => args.map((address) => new URL(address).searchParams.get('note'))),
    ).toEqual([[note]])
  })

  const repeatCode = ({ json, body }) => (
    json({ error: 'invalid_grant', error_description: `Bad ${new URLSearchParams(body).get('code')}` }, 400),
    true
  )
  test.for([
    ['the user declines', { userAgrees: false }, 'access_denied'],
    ['the code is refused', { onToken: repeatCode }, 'Bad [REDACTED]'],
    ['the token is refused', { acceptsTokens: false }, 'refuses the token'],
  ])('when %s, each call says so and the browser opens once', async ([, settings, cause], { box }) => {
    const { auth, browser } = await setUp(box, settings)
    const { call } = startBridge(box, auth.url)
    for (const name of ['a', 'b', 'c']) {
      const message = await outcomeOf(call(name))
      expect(message).toContain(cause)
      expect(message).toMatch(/HTTP 401.*Signing in failed.*sluice login/)
    }
    expect(browser.opened()).toHaveLength(1)
  })

  test('neither an outage of the authorization server nor a goodbye opens the browser', async ({ box }) => {
    const { auth, browser } = await setUp(box, { handle: (visit) => behave(visit, 's1') })
    const { peer, call } = startBridge(box, auth.url)
    await peer.initialize()
    await expect
      .poll(() => auth.resource.seen.some(({ method, wasLetIn }) => method === 'GET' && wasLetIn))
      .toBe(true)
    auth.expireAccessTokens()
    auth.settings.onToken = ({ send }) => (send(503), true)
    expect(await outcomeOf(call('a'))).toMatch(/could not be refreshed.*HTTP 503/)
    auth.settings.onToken = () => false
    expect(await outcomeOf(call('b'))).toBe('b')
    auth.expireAccessTokens()
    auth.revokeRefreshTokens()
    expect(await peer.end()).toBe(0)
    expect(peer.stderr.match(/to sign in, open/g)).toHaveLength(1)
    expect(browser.opened()).toHaveLength(1)
  })

  test("a client's own Authorization passes through, and a 401 keeps its challenge", async ({ box }) => {
    const { auth, browser } = await setUp(box, { userAgrees: false })
    const { url, peer } = await startReverseProxy(box, auth.url)
    const callWith = (token, name) =>
      send(url, toolCall(1, name), token && { authorization: `Bearer ${token}` })
    const refusal = (status, text) => ({
      status,
      headers: { 'www-authenticate': expect.stringContaining(text) },
    })
    const token = auth.newAccessToken()
    expect((await callWith(token, 'a')).status).toBe(200)
    expect(await callWith(token, 'write')).toMatchObject(refusal(403, 'insufficient_scope'))
    expect(await callWith('wrong', 'a')).toMatchObject(
      refusal(401, `${auth.resource.origin}/resource-metadata`),
    )
    expect(browser.opened()).toEqual([])
    expect(await callWith(undefined, 'a')).toMatchObject(refusal(401, 'resource_metadata'))
    await peer.until(() => /Signing in failed.*access_denied/.test(peer.stderr))
    expect(filesHolding(box.folder, token)).toEqual([])
  })
})
