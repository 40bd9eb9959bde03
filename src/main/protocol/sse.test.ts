import fc from 'fast-check'
import { expect, test } from 'vitest'
import { chunkedStreams, chunkings } from '../../../e2e/support/chunks.ts'
import { encodeEvent, SseParser } from './sse.ts'

function parse(chunks) {
  const parser = new SseParser()
  const events = chunks.flatMap((chunk) => parser.push(chunk))
  const fields = events
    .filter(({ data }) => data)
    .map(({ name, id, retry, data }) => ({ name, id, retry, data: data.toString() }))
  return { fields, raw: Buffer.concat(events.flatMap(({ raw }) => raw)), pending: parser.pendingBytes }
}

const words = fc.string({ unit: fc.constantFrom('a', ' ', ':', '{', 'ż', '𝄞') })
const maybe = (values) => fc.option(values, { nil: undefined })
const events = fc.record({
  name: maybe(words),
  id: maybe(words),
  retry: maybe(fc.nat()),
  data: fc.array(words, { minLength: 1 }).map((lines) => lines.join('\n')),
})

function linesOf({ name, id, retry, data }) {
  const fields = [
    ['event', name],
    ['', 'inside'],
    ['id', id],
    ['retry', retry],
    ...data.split('\n').map((line) => ['data', line]),
  ]
  return [
    ': between',
    ...fields.filter(([, value]) => value !== undefined).map((field) => field.join(': ')),
    '',
  ]
}

test('any chunking and line ending gives the same events, and their bytes are the stream', () => {
  const streams = fc
    .tuple(
      fc.array(events, { minLength: 1 }),
      fc.constantFrom('\n', '\r', '\r\n'),
      fc.constantFrom('', '\uFEFF'),
    )
    .chain(([sent, ending, start]) =>
      fc.tuple(
        fc.constant(sent),
        chunkings(Buffer.from(start + sent.flatMap(linesOf).join(ending) + ending)),
      ),
    )
  fc.assert(
    fc.property(streams, ([sent, chunks]) => {
      expect(parse(chunks)).toEqual({ fields: sent, raw: Buffer.concat(chunks), pending: 0 })
    }),
  )
})

test('of any bytes, each is in an event or still pending', () => {
  fc.assert(
    fc.property(chunkedStreams, (chunks) => {
      const [{ raw, pending }, all] = [parse(chunks), Buffer.concat(chunks)]
      expect(raw).toEqual(all.subarray(0, all.length - pending))
    }),
  )
})

test('an encoded event reads back the same', () => {
  fc.assert(
    fc.property(events, (event) => {
      const encoded = encodeEvent({ ...event, data: Buffer.from(event.data) })
      expect(parse(encoded).fields).toEqual([{ ...event, name: event.name ?? 'message' }])
    }),
  )
})

test('a field needs no space or colon, and a bad id or retry is ignored', () => {
  const { fields } = parse([Buffer.from('id: a\0\nretry: 1s\ndatabase: x\ndata\ndata:one\ndata:  two\n\n')])
  expect(fields).toEqual([{ data: '\none\n two' }])
})
