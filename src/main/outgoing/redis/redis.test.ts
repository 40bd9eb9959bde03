import fc from 'fast-check'
import { expect, test } from 'vitest'
import { chunkings } from '../../../../e2e/support/chunks.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import { outgoingMockText, parseOutgoingMock } from '../mocks/file.ts'
import { redisDialect } from './dialect.ts'
import { NotResp, Reader } from './reader.ts'
import { responseOf } from './values.ts'
import { encoded } from './writer.ts'

const read = (side, chunks) => {
  const reader = new Reader(side, { keepsBytes: true })
  return chunks.flatMap((chunk) => [...reader.read(Buffer.from(chunk, 'latin1'))])
}
const callOf = (command, response, more) => ({
  protocol: 'redis',
  target: 'cache:6379',
  request: { command, ...more },
  response,
})

const words = fc.constantFrom(
  '',
  '1',
  '0x1',
  'null',
  'code',
  'map',
  'base64',
  '$json',
  '__proto__',
  '<<',
  'a, b',
  'x\r\n',
  '\0\xFF',
)
const blob = (type, text) => `${type}${text.length}\r\n${text}\r\n`
const { wire } = fc.letrec((tie) => ({
  wire: fc.oneof(
    { maxDepth: 3 },
    words.map((text) => blob('$', text)),
    fc
      .constantFrom(
        '+OK',
        '+',
        '-ERR no',
        ':-7',
        ':9007199254740993',
        '_',
        '#t',
        ',1e+30',
        ',-inf',
        '(12345678901234567890',
        '!3\r\na\nb',
        '=5\r\ntxt:a',
        '=4\r\nmkd:',
      )
      .map((line) => `${line}\r\n`),
    fc
      .tuple(fc.constantFrom('*', '~', '>'), fc.array(tie('wire'), { maxLength: 3 }))
      .map(([type, items]) => `${type}${items.length}\r\n${items.join('')}`),
    fc
      .array(fc.tuple(tie('wire'), tie('wire')), { maxLength: 3 })
      .map((pairs) => `%${pairs.length}\r\n${pairs.flat().join('')}`),
    fc.tuple(tie('wire'), tie('wire'), tie('wire')).map((parts) => `|1\r\n${parts.join('')}`),
  ),
}))
const streams = fc
  .array(wire, { minLength: 1, maxLength: 3 })
  .map((all) => Buffer.from(all.join(''), 'latin1'))

test('every type comes back from the file byte for byte, however it was split', () => {
  fc.assert(
    fc.property(streams.chain(chunkings), (chunks) => {
      const frames = read('replies', chunks)
      const calls = frames.map((frame) => redisDialect.withoutSecrets(callOf(['GET'], responseOf(frame))))
      const { mock } = parseOutgoingMock(outgoingMockText({ services: [], calls }))
      const again = mock.calls.map(({ response }) =>
        encoded('error' in response ? response : response.reply, 3),
      )
      const whole = Buffer.concat(chunks).toString('latin1')
      expect(Buffer.concat(again).toString('latin1')).toBe(whole)
      expect(Buffer.concat(frames.flatMap(({ raw }) => raw)).toString('latin1')).toBe(whole)
    }),
    { seed: 9, numRuns: 200 },
  )
})

test('a corrupt stream is read or refused, and a huge or deep value is cut without losing the next', () => {
  fc.assert(
    fc.property(
      streams,
      fc.nat(),
      fc.nat(255),
      fc.constantFrom('commands', 'replies'),
      (bytes, at, byte, side) => {
        try {
          for (const { value } of read(side, [bytes.with(at % bytes.length, byte)])) encoded(value, 2)
        } catch (error) {
          if (!(error instanceof NotResp)) throw error
        }
      },
    ),
    { seed: 9, numRuns: 500 },
  )
  for (const start of [
    `*2\r\n${blob('$', 'x'.repeat(MOST_KEPT_BYTES))}:1\r\n`,
    `${'*1\r\n'.repeat(5000)}:1\r\n`,
  ]) {
    const [cut, next] = read('replies', [start, ':2\r\n'])
    expect([cut.cutFromBytes, next.value, next.cutFromBytes]).toEqual([start.length, 2, undefined])
    expect(JSON.stringify(cut.value).length).toBeLessThan(Math.min(start.length, MOST_KEPT_BYTES))
  }
  expect(() => read('replies', ['*1\r\n'.repeat(20_000)])).toThrow('nested too deeply')
  expect(() => read('commands', ['x'.repeat(2_000_000)])).toThrow('too long')
  for (const line of ['SET a "b\n', 'SET "a"b\n', 'Authorization: Basic abc\n'])
    expect(() => read('commands', [line])).toThrow('no command')
})

test('a file loses secrets by their names, keeps ordinary data, and still matches', () => {
  const script = 'local token = ARGV[1] return token'
  for (const [command, reply, kept = []] of [
    [['SET', 'user:1:password', 'planted', 'EX', '60'], { status: 'OK' }, ['60']],
    [['MGET', 'key', 'api_key'], ['one', 'planted'], ['one']],
    [['HSET', 'auth', 'name', 'Ada', 'token', 'planted'], 2, ['Ada']],
    [['HGETALL', 'u'], ['secret', 'planted', 'name', 'Ada'], ['Ada']],
    [['HGETALL', 'u'], { map: { accessToken: { base64: 'planted0' }, nextToken: 'page' } }, ['page']],
    [['HGET', 'u', 'password'], 'planted'],
    [['LRANGE', 'words', '0', '-1'], ['password', 'pasta', '{"secret":"planted"}'], ['pasta']],
    [['EVAL', script, '0'], null, [script]],
  ])
    for (const call of [
      callOf(command, { reply }),
      callOf(['EXEC'], { reply: [reply] }, { queued: [command] }),
    ]) {
      const clean = redisDialect.withoutSecrets(call)
      expect(JSON.stringify(clean)).not.toContain('planted')
      for (const text of kept) expect(JSON.stringify(clean)).toContain(text)
      expect(redisDialect.withoutSecrets(clean)).toEqual(clean)
      expect(redisDialect.withoutSecrets({ ...call, response: undefined }).request).toEqual(clean.request)
    }
})
