import fc from 'fast-check'
import { expect, test } from 'vitest'
import { chunkedStreams, linesOf } from '../../../e2e/support/chunks.ts'
import { NoiseFilter } from './noise-filter.ts'
import { Relay } from './relay.ts'

function relayWith(stage) {
  const seen = { recorded: [], client: [], server: [], stderr: [], order: [] }
  const into = (name) => (bytes) => {
    seen[name].push(bytes)
    seen.order.push(name)
  }
  const outputs = {
    client: ({ bytes }) => into('client')(bytes),
    server: ({ bytes }) => into('server')(bytes),
    stderr: into('stderr'),
    unread: (from, bytes) => into(from === 'client' ? 'server' : 'client')(bytes),
  }
  return {
    seen,
    relay: new Relay({ chunk: (_from, chunk) => into('recorded')(chunk), message() {} }, [stage], outputs),
  }
}

test('a stage that turns on and off at any point sees only whole frames, and no byte is lost or moved', () => {
  fc.assert(
    fc.property(chunkedStreams, fc.infiniteStream(fc.boolean()), (chunks, switches) => {
      let isOn = false
      const handled = []
      const { relay, seen } = relayWith({
        watches: () => isOn,
        handle({ frame }, emit) {
          handled.push(frame.bytes.toString('latin1'))
          emit({ type: 'forward', frame })
        },
      })
      for (const chunk of chunks) {
        isOn = switches.next().value
        relay.receive('client', chunk)
      }
      relay.finish('client')
      const sent = Buffer.concat(chunks)
      expect(Buffer.concat(seen.server)).toEqual(sent)
      expect(linesOf(sent)).toEqual(expect.arrayContaining(handled))
    }),
    { numRuns: 500 },
  )
})

test('a chunk is recorded before it is forwarded', () => {
  const { relay, seen } = relayWith({ watches: () => false })
  relay.receive('client', Buffer.from('half a li'))
  expect(seen.order).toEqual(['recorded', 'server'])
})

const request = (id) => `{"jsonrpc":"2.0","id":${id},"method":"ping"}`
const reply = (id) => `{"jsonrpc":"2.0","id":${id},"result":{"n":1.10}}`

test.each([
  ['plain noise', `warming up\n42\n${reply(1)}\r\nbye`, `${reply(1)}\r\n`, 'warming up\n42\nbye'],
  ['text glued to an answer', `loading...${reply(1)}\n`, `${reply(1)}\n`, 'loading...\n'],
  ['two answers on a line', `${reply(1)}${reply(2)}\n`, `${reply(1)}\n${reply(2)}\n`, ''],
  ['a logged request', `Got: ${request(1)}\n`, '', `Got: ${request(1)}\n`],
  [
    'an answer logged before it is sent',
    `Sending: ${reply(1)}\n${reply(1)}\n`,
    `${reply(1)}\n`,
    'Sending:\n',
  ],
  [
    'an answer logged after it is sent',
    `${reply(1)}\nSent: ${reply(1)}\n`,
    `${reply(1)}\n`,
    `Sent: ${reply(1)}\n`,
  ],
])('the noise filter and %s', (_, printed, toClient, toStderr) => {
  const { relay, seen } = relayWith(new NoiseFilter())
  relay.receive('client', Buffer.from(`${request(1)}\n${request(2)}\n`))
  relay.receive('server', Buffer.from(printed))
  relay.finish('server')
  expect([seen.client.join(''), seen.stderr.join('')]).toEqual([toClient, toStderr])
})

test("Sluice's own answer never lands inside a frame that is passing unread", () => {
  const { relay, seen } = relayWith({ watches: () => false })
  relay.receive('server', Buffer.from('{"half":'))
  relay.answer(Buffer.from('{"own":1}'))
  relay.receive('server', Buffer.from('1}\n{"next":1}\n'))
  expect(seen.client.join('')).toBe('{"half":1}\n{"own":1}\n{"next":1}\n')
})
