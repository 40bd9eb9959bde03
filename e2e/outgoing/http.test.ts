// Real clients of HTTP and HTTPS, recorded and then replayed with their servers stopped.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { fixture, ROOT, script } from '../support/sandbox.ts'
import { isWindows, test } from '../support/test.ts'
import { NO_PROXIES, webServices } from '../support/web-services.ts'

const has = (program) => spawnSync(program, ['--version']).status === 0
/** The machine's own Node, where its fetch is too old to read the proxy variables or warns when it does. */
const OLDER_NODE = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, isWindows ? 'node.exe' : 'node'))
  .find((file) => existsSync(file) && /^v(?:18|2[0-3])\./.test(spawnSync(file, ['--version']).stdout))

async function shop(box) {
  let count = 0
  const services = await webServices(box, (request, response) => {
    const send = (status, headers, body) => response.writeHead(status, headers).end(body)
    const routes = {
      '/count': () =>
        send(200, { 'Set-Cookie': 'sid=cookie-s3cret; Path=/', 'X-Twice': ['a', 'b'] }, `${++count}`),
      '/size': async () => send(201, {}, `${(await buffer(request)).length} bytes`),
      '/early': () => send(200, { 'Content-Length': 5 }, 'early'),
      '/gzip': () => send(200, { 'Content-Encoding': 'gzip', ETag: '"1"' }, gzipSync('{"packed":"gzip"}')),
      '/br': () => send(200, { 'content-encoding': 'br' }, brotliCompressSync('packed with brotli')),
      '/binary': () => send(200, {}, Buffer.alloc(100_000, Uint8Array.of(0, 200, 7))),
      '/moved': () => send(302, { Location: '/br?token=link-s3cret' }),
      '/empty': () => send(204),
      '/teapot': () => send(418, { 'content-type': 'text/plain' }, 'short and stout'),
      '/trailers': () => {
        response.writeHead(200, { Trailer: 'x-sum' }).addTrailers({ 'x-sum': '42' })
        response.end('summed')
      },
      '/events': () => response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n'),
      '/broken': () => response.writeHead(200).write('half', () => response.destroy(new Error('gone'))),
      '/dropped': () => response.destroy(new Error('gone')),
    }
    void routes[request.url.split('?')[0]]()
  })
  return { ...services, env: { ...NO_PROXIES, NODE_EXTRA_CA_CERTS: services.caFile } }
}

const withoutDates = (text) => text.replaceAll(/\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|"\d+"\]/g, '')

test("Node's fetch gets what it would alone, and the same from the file, which has no secrets", async ({
  box,
}) => {
  const { origins, env, stop } = await shop(box)
  const command = fixture('outgoing/fetch-client.js', ...origins)
  const alone = box.spawn(command, { env })
  await alone.end()
  const recorded = await mockRecord(box, command, [], env)
  stop()
  expect(withoutDates(recorded.printed)).toBe(withoutDates(alone.stdout.toString()))
  expect(recorded).toMatchObject({ code: 0, protocols: ['http'], mockCount: 17 * origins.length })
  expect(recorded.text).not.toContain('s3cret')
  expect(recorded.text).not.toMatch(/proxy-authorization/i)
  const entry = (path) => recorded.calls.findLast(({ request }) => request.url.endsWith(path))
  expect(recorded.calls[0].response.headers['set-cookie']).toBe('sid=[REDACTED]; Path=/')
  expect(entry('/br').response.body).toBe('packed with brotli')
  expect(entry('/events').response).toMatchObject({ body: 'data: 1\n\n', leftOpen: true })
  expect(entry('/broken')).toMatchObject({ response: { body: 'half' }, failure: expect.any(String) })

  const replayed = await mockTest(box, recorded.mockFilePath, command, [], { ...NO_PROXIES, VARIANT: '1' })
  expect(replayed).toMatchObject({ misses: [], code: 0, mocksReplayed: recorded.mockCount })
  expect(replayed.printed).toBe(recorded.printed)
})

test.skipIf(!OLDER_NODE)("an older Node's fetch is recorded too, with no warning", async ({ box }) => {
  const { origins, env } = await shop(box)
  const source = `(async () => { for (const origin of ${JSON.stringify(origins)})
    console.log(process.title, await (await fetch(origin + '/br')).text()) })()`
  const recorded = await mockRecord(box, [OLDER_NODE, '-e', source], [], {
    ...env,
    NODE_OPTIONS: '--title=own',
  })
  expect(recorded).toMatchObject({ mockCount: 3, stderr: 'own packed with brotli\n'.repeat(3) })
})

test.skipIf(isWindows || !has('curl'))('curl prints the same heads, bodies and trailers', async ({ box }) => {
  const { origins, caFile, stop } = await shop(box)
  const urls = origins.flatMap((origin) => ['/gzip', '/trailers', '/teapot'].map((path) => origin + path))
  const posts = origins.flatMap((origin) => [
    ...'--next -sSi --http2 -H Expect:100-continue -F a=b'.split(' '),
    `${origin.replace('//', '//ann:url-s3cret@')}/size`,
  ])
  const command = ['curl', '-sSi', '--compressed', ...urls, ...posts]
  const recorded = await mockRecord(box, command, ['--reveal'], { ...NO_PROXIES, CURL_CA_BUNDLE: caFile })
  stop()
  expect(recorded, recorded.stderr).toMatchObject({ appExitCode: 0, mockCount: 12 })
  expect(recorded.printed.match(/x-sum: 42/g)).toHaveLength(3)
  expect(recorded.printed).toContain('HTTP/2 201')
  expect(recorded.text).not.toMatch(new RegExp(`s3cret|${btoa('ann:url-s3cret')}`))
  const replayed = await mockTest(box, recorded.mockFilePath, command, [], NO_PROXIES)
  expect(replayed).toMatchObject({ code: 0, mocksReplayed: 12, printed: recorded.printed })
})

test.skipIf(!has('python3'))("Python's urllib prints the same", async ({ box }) => {
  const { origins, caFile, stop } = await shop(box)
  const command = ['python3', join(ROOT, 'e2e/fixtures/outgoing/urllib-client.py'), ...origins]
  const recorded = await mockRecord(box, command, [], { ...NO_PROXIES, SSL_CERT_FILE: caFile })
  stop()
  expect(recorded).toMatchObject({ appExitCode: 0, mockCount: 9 })
  expect(recorded.printed).toContain(`('ETag', '"1"')`)
  const replayed = await mockTest(box, recorded.mockFilePath, command, [], NO_PROXIES)
  expect(replayed).toMatchObject({ code: 0, mocksReplayed: 9, printed: recorded.printed })
})

test('a changed call is a miss with the nearest entry, or goes to the real service', async ({ box }) => {
  const { origins, env } = await shop(box)
  const calling = (...bodies) =>
    script(`(async () => {
      for (const body of ${JSON.stringify(bodies)}) {
        const response = await fetch('${origins[1]}/size', { method: 'POST', body })
        console.log(response.status, await response.text())
      }
    })()`)
  // Such a program may not read the file that other Nodes load first.
  const { mockFilePath } = await mockRecord(box, calling('one').toSpliced(1, 0, '--permission'), [], env)
  const [missed, forwarded] = await Promise.all(
    [[], ['--fallback-on-miss']].map((flags) =>
      mockTest(box, mockFilePath, calling('other', 'one'), flags, env),
    ),
  )
  expect(missed).toMatchObject({ success: false, mocksReplayed: 1, mocksMissed: 1 })
  expect(missed.printed).toMatch(
    /^502 Sluice: The mock has no entry for POST .*other.*nearest.*one\n\n201 3 bytes/,
  )
  expect(forwarded).toMatchObject({ success: true, mocksMissed: 1, printed: '201 5 bytes\n201 3 bytes\n' })
})
