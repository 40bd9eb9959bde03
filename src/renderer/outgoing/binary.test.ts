import { expect, test } from 'vitest'
import { hexDump, sizeOf, starred } from './binary.ts'
import { fieldsIn } from '../../shared/outgoing/protobuf.ts'
import { firstBytes } from '../../shared/outgoing/strings.ts'

const bytes = (hex: string) => Uint8Array.from(hex.match(/\w\w/g) ?? [], (pair) => parseInt(pair, 16))

test('a protobuf message is read without its schema, and other bytes are refused', () => {
  const message = '0a02 6869 10 ffffffffffffffffff01 1a05 089601 1200 25 0000c03f 2a02 ff00'
  expect(fieldsIn(bytes(message))).toBe(
    '1: "hi"\n2: -1\n3 {\n  1: 150\n  2: ""\n}\n4: 1069547520 (or 1.5)\n5: 0xff00\n',
  )
  for (const broken of ['00', '08', '0880', '0a05 61', '0b', '0d00', '0a ffffffffffffffffff01'])
    expect(fieldsIn(bytes(broken)), broken).toBeUndefined()
})

test('a secret in binary data is starred, and the message around it can still be read', () => {
  const token = `ghp_${'a1B2'.repeat(9)}`
  const base64 = btoa(`\n\x28${token}\x10\x07`)
  const masked = starred(firstBytes({ base64 }, 100))
  expect(sizeOf({ base64 })).toBe(44)
  expect(fieldsIn(masked.bytes)).toBe(`1: "${'*'.repeat(40)}"\n2: 7\n`)
  expect(hexDump(masked.bytes.subarray(41))).toMatch(/^00000 {2}2a 10 07 +\*\.\.$/)
  expect(firstBytes({ base64: base64.slice(0, 5) }, 100)).toHaveLength(3)
})
