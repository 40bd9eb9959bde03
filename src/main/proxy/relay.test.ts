import fc from 'fast-check'
import { expect, test } from 'vitest'
import { chunkedStreams, linesOf } from '../../../e2e/support/chunks.ts'
import { noiseFilter } from './noise-filter.ts'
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
  return { seen, relay: new Relay({ chunk: (_from, chunk) => into('recorded')(chunk) }, [stage], outputs) }
}

test('a stage that turns on and off at any point sees only whole frames, and no byte is lost or moved', () => {
  fc.assert(
    fc.property(chunkedStreams, fc.infiniteStream(fc.boolean()), (chunks, switches) => {
      let isOn = false
      const handled = []
      const { relay, seen } = relayWith({
        watches: () => isOn,
        handle({ frame }) {
          handled.push(frame.bytes.toString('latin1'))
          return [{ type: 'forward', frame }]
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
  const { relay, seen } = relayWith(noiseFilter)
  relay.receive('client', Buffer.from('half a li'))
  expect(seen.order).toEqual(['recorded', 'server'])
})

test('the noise filter diverts what is no JSON-RPC, and frees a message that is glued to it', () => {
  const { relay, seen } = relayWith(noiseFilter)
  const reply = '{"jsonrpc":"2.0","id":1,"result":{"n":1.10}}'
  relay.receive('server', Buffer.from(`warming up\n42\n${reply}\r\nloading...${reply}\nbye`))
  relay.finish('server')
  expect(seen.client.join('')).toBe(`${reply}\r\n${reply}\n`)
  expect(seen.stderr.join('')).toBe('warming up\n42\nloading...\nbye')
})
