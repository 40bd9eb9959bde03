import { expect, test } from 'vitest'
import { messagesIn } from './envelope.ts'

const LONG = 'x'.repeat(300_000)

test.each([`${LONG}`, `${LONG}\\`, `a"${LONG}"id":2,${LONG}\\"`, `${'"'.repeat(20_000)}${LONG}`])(
  'the id of a large result is found behind its text (%#)',
  (text) => {
    const bytes = Buffer.from(
      `{"result":${JSON.stringify({ id: 5, text, more: [text] })},"id":"ż7","jsonrpc":"2.0"}`,
    )
    expect(messagesIn(bytes)).toMatchObject([{ kind: 'response', id: '"ż7"' }])
  },
)
