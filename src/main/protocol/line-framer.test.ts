import fc from 'fast-check'
import { expect, test } from 'vitest'
import { chunkedStreams, linesOf } from '../../../e2e/support/chunks.ts'
import { LineFramer } from './line-framer.ts'

test('any chunking gives the same lines, byte for byte', () => {
  fc.assert(
    fc.property(chunkedStreams, (chunks) => {
      const framer = new LineFramer()
      const lines = [...chunks.flatMap((chunk) => framer.push(chunk)), framer.flush()].filter(Boolean)
      expect(lines.map((line) => line.toString('latin1'))).toEqual(linesOf(Buffer.concat(chunks)))
      expect(framer.pendingBytes).toBe(0)
    }),
    { numRuns: 500 },
  )
})
