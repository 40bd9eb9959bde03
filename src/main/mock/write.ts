// From a mock to the text of its file.
import { Document, isCollection, isMap, isPair, isScalar, isSeq, Scalar, visit, type ScalarTag } from 'yaml'
import { arrayOf, fieldsOf, itemsOf, objectOf, unlessEmpty } from '../../shared/json-fields.ts'
import { tryParse } from '../../shared/json-text.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { plainLines } from '../../shared/terminal-text.ts'
import { DEEPEST } from '../policy/yaml-tree.ts'
import { ANY, MOCK_FORMAT, type Entry, type Mock } from './model.ts'

/** A map with only this key stands for the JSON text under it. It holds what is nested too deeply for YAML. */
export const RAW_KEY = '$json'

const HOW_TO_EDIT = ` A stand-in for an MCP server. Edit it freely, and run it with: sluice mock serve FILE
 A request gets the entry under "calls" with its method and params. Equal entries answer in
 order, and the last one repeats. In params, ${ANY} and "${REDACTED}" match anything.
 An entry has a "result", or an "error" with a code and a message, and may have "delay: 2s".`

class Digits {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

const DIGITS: ScalarTag = {
  tag: '!digits',
  default: true,
  identify: (value) => value instanceof Digits,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Digits).text,
}

/** What the reader takes for a number or a merge key, and spacing that would not survive an editor. */
const NEEDS_QUOTES =
  /^[+-]?\.?\d[\da-fox_.+-]*$|^<<$|^\s|[^\S\n]$|[^\S\n]\n|\n\n$|[\u0085\u2028\u2029\uFEFF]/i

function stringNode(text: string, isKey = false): Scalar {
  const node = new Scalar(text)
  if (NEEDS_QUOTES.test(text) || plainLines(text) !== text || (isKey && text.includes('\n')))
    node.type = 'QUOTE_DOUBLE'
  return node
}

function nodeOf(text: string, depth: number): unknown {
  if (text.startsWith('"')) return stringNode(String(tryParse(text)))
  if (/^[-\d]/.test(text)) return new Digits(text)
  if (!/^[{[]/.test(text)) return tryParse(text)
  const fields = fieldsOf(text)
  if (depth >= DEEPEST - 1 || fields.has(RAW_KEY)) return { [RAW_KEY]: stringNode(text) }
  if (text.startsWith('[')) return itemsOf(text).map((item) => nodeOf(item, depth + 1))
  return new Map([...fields].map(([key, value]) => [stringNode(key, true), nodeOf(value, depth + 1)]))
}

const isShort = ({ items }: { items: unknown[] }): boolean =>
  items
    .map((item) => (isPair(item) ? item.value : item))
    .every((item) => isScalar(item) && !/\n|^.{200}/s.test(String(item.value)))

function entryText({ method, params, delayMs, asks, progress, outcome }: Entry): string {
  const rounds = asks.map((round) =>
    objectOf(
      new Map(
        round.map((ask) => [
          ask.key,
          objectOf({ method: JSON.stringify(ask.method), params: unlessEmpty(ask.params) }),
        ]),
      ),
    ),
  )
  return objectOf({
    method: JSON.stringify(method),
    params: unlessEmpty(params),
    delay: 'never' in outcome ? '"forever"' : delayMs > 0 ? `"${delayMs}ms"` : undefined,
    asks: unlessEmpty(arrayOf(rounds)),
    progress: unlessEmpty(arrayOf(progress)),
    ...('never' in outcome ? {} : outcome),
  })
}

export function mockText({ name, server, generates, entries }: Mock): string {
  const { info, capabilities, instructions } = server
  const whole = objectOf({
    format: String(MOCK_FORMAT),
    kind: '"mcp"',
    name: JSON.stringify(name),
    generate: String(generates),
    server: unlessEmpty(objectOf({ info, capabilities, instructions: JSON.stringify(instructions) })),
    calls: arrayOf(entries.map(entryText)),
  })
  return yamlOf(whole, HOW_TO_EDIT)
}

/** A mock of either kind, from its JSON text. `flowsAt` names the keys whose short lists stay on one line. */
export function yamlOf(json: string, comment: string, flowsAt: string[] = []): string {
  const document = new Document(nodeOf(json, 0), {
    customTags: [DIGITS],
    // Other tools read `yes` and `2001-01-01` as something else than text.
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
  })
  document.commentBefore = comment
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !flowsAt.includes(String(key.value)) || !isSeq(value)) return
      for (const each of [value, ...value.items]) if (isCollection(each)) each.flow = isShort(each)
    },
  })
  const calls = document.get('calls')
  if (isSeq(calls)) for (const item of calls.items.slice(1)) if (isMap(item)) item.spaceBefore = true
  // JSON leaves some control characters as they are. Each is in quotes, where an escape means the same.
  return plainLines(document.toString({ lineWidth: 0, blockQuote: 'literal', doubleQuotedAsJSON: true }))
}
