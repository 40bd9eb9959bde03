// Inputs for the parsers: valid samples with some damage done, and now and then plain noise.
// An input is a list of parts, such as lines or packets: `{ bytes, side?, frame? }`.
import fc from 'fast-check'

/** Deeper than any recursion survives. */
const DEEP = 12_000

const MARKS = [
  ...'"\'\\{}[]():,=#*&!|>-$%@?.\n\r\t\0 ',
  ['\r\n', '/*', '//', '"""', '${', '<<: ', '&a ', '*a', '!!binary ', '---\n', '\\u', '\\ud800'],
  ['\uFEFF', '\u2028', '𝄞', '[REDACTED]', '__proto__'],
]
  .flat()
  .map((mark) => Buffer.from(mark))

const LENGTHS = [
  '00',
  'ff',
  '80',
  'fb',
  'fe',
  'ffff',
  '00000000',
  '7fffffff',
  'ffffffff',
  'feffffffffffffffff',
]

/** Neither can be made text by `String`, nor the second by `JSON.stringify`. */
export const AWKWARD_VALUES = ['{"toString":1,"valueOf":1}', '['.repeat(DEEP) + ']'.repeat(DEEP)]

const VALUES = [
  ['null', 'true', '""', '[]', '{}', '[null]', '[[]]', '{"a":null}', '"\\ud800"', '"\\u0000"'],
  ['0', '-1', '1.5', '1e999', '-1e999', '1e300', '4294967296', '9223372036854775808'],
  ['"__proto__"', '"constructor"', '[{"toString":1}]', '{"__proto__":{}}'],
  ['{"$json":"[1,"}', '{"$json":"{\\"toString\\":1}"}', `"${'a'.repeat(5000)}"`],
  AWKWARD_VALUES,
  '{"a":'.repeat(DEEP) + '1' + '}'.repeat(DEEP),
]
  .flat()
  .map((value) => Buffer.from(value))

/** What can be swapped for another value and leave JSON, YAML or TOML well-formed. */
const VALUE_PLACES = [
  /"(?:[^"\\\n]|\\.){0,200}"|[\w./$-]{1,200}/g,
  /(?<=[:=] ?)(?:"(?:[^"\\\n]|\\.){0,200}"|[\w./$-]{1,200})/g,
  /\[[^[\]]{0,400}\]|\{[^{}]{0,400}\}|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}/g,
]

const pick = (list, number) => list[number % list.length]
const spliced = (bytes, at, removed, added = Buffer.alloc(0)) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)])

function withOtherValue(bytes, { place, choice, size }) {
  const found = pick([...bytes.toString('latin1').matchAll(pick(VALUE_PLACES, size))], place)
  return found ? spliced(bytes, found.index, found[0].length, pick(VALUES, choice)) : bytes
}

const BYTE_EDITS = {
  value: withOtherValue,
  flip: (bytes, { at, choice }) => spliced(bytes, at, 1, Buffer.of(bytes[at] ^ (1 << (choice % 8)))),
  length(bytes, { at, choice }) {
    const length = Buffer.from(pick(LENGTHS, choice), 'hex')
    return spliced(bytes, at, length.length, length)
  },
  mark: (bytes, { at, choice }) => spliced(bytes, at, 0, pick(MARKS, choice)),
  marks: (bytes, { at, choice }) => spliced(bytes, at, 0, Buffer.alloc(DEEP, pick(MARKS, choice))),
  remove: (bytes, { at, size }) => spliced(bytes, at, size),
  cut: (bytes, { at }) => bytes.subarray(0, at),
  copy: (bytes, { at, choice, size }) =>
    spliced(bytes, at, 0, bytes.subarray(choice % (bytes.length || 1)).subarray(0, size)),
  noise: (_, { noise }) => Buffer.from(noise),
}

const PART_EDITS = {
  drop: (parts, index) => parts.toSpliced(index, 1),
  repeat: (parts, index, { choice }) => parts.toSpliced(choice % parts.length, 0, parts[index]),
}

/** A part's `frame` puts its length in front, so damage inside it reaches what lies behind the framer. */
const framed = ({ bytes, side, frame }) => ({ side, bytes: frame && bytes.length > 0 ? frame(bytes) : bytes })

function edited(parts, edit) {
  const index = edit.part % parts.length
  if (edit.kind in PART_EDITS) return parts.length > 1 ? PART_EDITS[edit.kind](parts, index, edit) : parts
  const part = edit.reachesFrame ? framed(parts[index]) : parts[index]
  const bytes = BYTE_EDITS[edit.kind](part.bytes, { ...edit, at: edit.place % (part.bytes.length + 1) })
  return parts.with(index, { ...part, bytes })
}

const anyNumber = fc.noBias(fc.nat(2 ** 20))

const edits = (isBinary) =>
  fc.record({
    kind: fc.oneof(
      { weight: isBinary ? 1 : 4, arbitrary: fc.constant('value') },
      {
        weight: isBinary ? 9 : 3,
        arbitrary: fc.constantFrom(...Object.keys({ ...BYTE_EDITS, ...PART_EDITS })),
      },
    ),
    part: anyNumber,
    place: anyNumber,
    choice: anyNumber,
    size: fc.integer({ min: 1, max: 40 }),
    noise: fc.uint8Array({ maxLength: 64, size: 'max' }),
    reachesFrame: fc.constantFrom(false, false, false, true),
  })

/** A text is one part. */
export const partsOf = (sample) =>
  [sample].flat().map((part) => (part.bytes ? framed(part) : { bytes: Buffer.from(part) }))

export const damaged = ({ samples, isBinary }) =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(edits(isBinary), { minLength: 1, maxLength: 3 }))
    .map(([sample, all]) => {
      const parts = [sample].flat().map((part) => (part.bytes ? part : { bytes: Buffer.from(part) }))
      return all.reduce(edited, parts).map(framed)
    })
