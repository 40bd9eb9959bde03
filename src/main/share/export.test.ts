import { expect } from 'vitest'
import { callsIn, richSession, SECRETS, twoStores } from '../../../e2e/support/sharing.ts'
import { test } from '../../../e2e/support/test.ts'
import { EXPORT_FORMATS } from '../../shared/share.ts'

test('no format, and no preview, has a planted secret', async ({ box }) => {
  const { here, there, send, take } = twoStores(box)
  const session = richSession(box, here)
  const revealed = (await send(session, { reveal: true })).text
  expect(Object.keys(SECRETS).filter((name) => !revealed.includes(SECRETS[name]))).toEqual([])
  const planted = [...Object.values(SECRETS), Buffer.from(SECRETS.password).toString('base64')]
  for (const format of EXPORT_FORMATS) {
    const { text: written, report } = await send(session, { format })
    expect(
      planted.filter((secret) => (written + JSON.stringify(report)).includes(secret)),
      format,
    ).toEqual([])
    expect(report.removals).toContainEqual({ where: 'tools/call login: request', kind: 'password', count: 1 })
  }
  await take((await send(session)).file)
  const stored = there
    .read((db) => db.all('SELECT body FROM frames').map(({ body }) => body.toString()))
    .join('')
  expect(planted.filter((secret) => stored.includes(secret))).toEqual([])
  expect(stored).toContain('[info] ready\n')
  const [login, read] = there
    .read(callsIn, session)
    .slice(0, 2)
    .map(({ turns }) => JSON.parse(turns[0].response).result)
  expect(login.content[0].text).toBe('Hello [REDACTED]')
  expect(JSON.parse(read.content[0].text)).toEqual({ api_key: '[REDACTED]', password: '[REDACTED]' })
})

test('HAR has real and made-up entries, and OTLP nests spans', async ({ box }) => {
  const { here, send } = twoStores(box)
  const session = richSession(box, here)
  const { entries } = JSON.parse((await send(session, { format: 'har' })).text).log
  expect(entries.map(({ request, response }) => [request.url, response.status])).toEqual([
    ['http://shop.invalid/tools/call/login', 200],
    ['http://shop.invalid/tools/call/read', 200],
    ['http://127.0.0.1:1/mcp?x=%5BREDACTED%5D', 200],
    ['http://shop.invalid/roots/list', 200],
    ['http://shop.invalid/tools/call/drop', 200],
  ])
  expect(JSON.parse(entries[2].request.postData.text).params.name).toBe('ask')
  expect(entries[2].response.content.text).toBe(
    'event: message\ndata: {"jsonrpc":"2.0","id":10,"result":{}}\n\n',
  )

  const { spans } = JSON.parse((await send(session, { format: 'otlp' })).text).resourceSpans[0].scopeSpans[0]
  const errorOf = ({ attributes }) => attributes.find(({ key }) => key === 'error.type')?.value.stringValue
  expect(spans.map((span) => [span.name, span.status.code, errorOf(span)])).toEqual([
    ['tools/call login', undefined, undefined],
    ['tools/call read', 2, 'tool_error'],
    ['tools/call ask', undefined, undefined],
    ['roots/list', undefined, undefined],
    ['tools/call drop', 2, '-32000'],
  ])
  expect(spans[3]).toMatchObject({ traceId: spans[2].traceId, parentSpanId: spans[2].spanId })
  expect(`${spans[0].traceId} ${spans[0].spanId} ${spans[0].startTimeUnixNano}`).toMatch(
    /^[\da-f]{32} [\da-f]{16} \d{19}$/,
  )
})
