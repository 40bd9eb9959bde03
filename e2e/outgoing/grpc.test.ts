// @grpc/grpc-js, plain and over TLS, with each kind of call.
import { promisify } from 'node:util'
import grpc from '@grpc/grpc-js'
import { expect } from 'vitest'
import { SHOP } from '../fixtures/outgoing/grpc-service.js'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { fixture } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { certificates, NO_PROXIES } from '../support/web-services.ts'

const HANDLERS = {
  get({ request }, done) {
    const cost = new grpc.Metadata()
    cost.set('x-cost', '3')
    if (request === 'nothing') done({ code: grpc.status.NOT_FOUND, details: 'no such thing: é' })
    else done(null, `${request.length} letters`, cost)
  },
  list(call) {
    call.write('apple')
    if (call.request === 'forever') return
    call.write('fig')
    call.end()
  },
  add: async (call, done) => done(null, (await call.toArray()).join('+')),
  chat(call) {
    call.write('hello')
    call.on('data', (word) => {
      call.write(word.toUpperCase())
      if (word === 'bye') call.end()
    })
    call.on('end', () => call.end())
  },
}

test('gRPC calls and dialogues replay, and a changed one is a miss or goes to the service', async ({
  box,
}) => {
  const { caFile, key, cert } = await certificates(box)
  const server = new grpc.Server()
  server.addService(SHOP, HANDLERS)
  box.defer(() => server.forceShutdown())
  const bind = (credentials) => promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials)
  const pair = { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) }
  const plain = `http://127.0.0.1:${await bind(grpc.ServerCredentials.createInsecure())}`
  const secure = `https://localhost:${await bind(grpc.ServerCredentials.createSsl(null, [pair]))}`
  const command = fixture('outgoing/grpc-client.js', plain, secure)
  const env = { ...NO_PROXIES, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: caFile }

  const alone = box.spawn(command, { env })
  const [recorded] = await Promise.all([mockRecord(box, command, [], env), alone.end()])
  expect(recorded.stderr).toBe(alone.stdout.toString())
  expect(recorded).toMatchObject({ appExitCode: 0, protocols: ['grpc'], mockCount: 18 })
  const sent = recorded.calls.flatMap(({ request }) => request.messages ?? [])
  expect(recorded.text + sent.map((each) => atob(each.base64 ?? '')).join()).not.toContain('s3cret')

  const onlyPlain = fixture('outgoing/grpc-client.js', plain)
  const changed = { ...env, WORD: 'melon' }
  const forwarded = await mockTest(box, recorded.mockFilePath, onlyPlain, ['--fallback-on-miss'], changed)
  expect(forwarded.printed).toMatch(/^5 letters\n/)
  expect(forwarded.success).toBe(false)
  expect(forwarded.misses.find(({ reason }) => reason)).toMatchObject({
    call: 'shop.Shop/Chat { 1: "melon" }',
    reason: expect.stringContaining('had begun to answer'),
  })

  server.forceShutdown()
  const [replayed, missed] = await Promise.all([
    mockTest(box, recorded.mockFilePath, command, [], NO_PROXIES),
    mockTest(box, recorded.mockFilePath, onlyPlain, [], changed),
  ])
  expect(replayed).toMatchObject({ misses: [], code: 0, mocksReplayed: 18, stderr: recorded.stderr })
  expect(missed).toMatchObject({ success: false, appExitCode: 0, mocksMissed: 2, mocksReplayed: 7 })
  expect(missed.printed).toMatch(/^14 Sluice: The mock has no entry for shop.Shop\/Get/)
})
