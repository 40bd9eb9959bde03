// From 2026-07-28 on, an HTTP request repeats parts of its body in `Mcp-*` headers.
import { finderIn } from '../../shared/json-fields.ts'
import { canonical, isObject, quotedScalar, tryParse } from '../../shared/json-text.ts'
import { statelessVersionOf } from './envelope.ts'
import { objectOr, stringOr, type Request } from './message.ts'

const ANNOTATION = 'x-mcp-header'
export const HEADER_NAME = /^[!#$%&'*+.^`|~\w-]+$/
const MIRRORED_TYPES = new Set<unknown>(['string', 'integer', 'boolean'])
/** These hold values, where the annotation's name is only data. */
const NOT_SCHEMAS = new Set(['const', 'default', 'enum', 'examples'])
const NAME_PARAMS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
])
const DEEPEST = 64
const WRAPPED = /^=\?base64\?(.*)\?=$/s

/** A header's name, in lower case, and the path of the argument that it repeats. */
type Mirrors = Map<string, string[]>

/** A string says why the tool's annotations are invalid. */
function mirrorsOf(inputSchema: unknown): Mirrors | string {
  const mirrors: Mirrors = new Map()
  const stack: { node: unknown; path: string[] | null }[] = [{ node: inputSchema, path: [] }]
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, path } = next
    if (typeof node !== 'object' || node === null) continue
    for (const [key, value] of Object.entries(node)) {
      if (key === ANNOTATION) {
        const types = [objectOr(node).type].flat().filter((type) => type !== 'null')
        if (typeof value !== 'string' || !HEADER_NAME.test(value))
          return `${quotedScalar(value)} is no header name`
        if (!path?.length) return `"${value}" is not on a plain property within ${DEEPEST} levels`
        if (types.length === 0 || !types.every((type) => MIRRORED_TYPES.has(type)))
          return `"${value}" is not on a string, integer or boolean`
        if (mirrors.has(`mcp-param-${value.toLowerCase()}`)) return `"${value}" is used twice`
        mirrors.set(`mcp-param-${value.toLowerCase()}`, path)
      } else if (key === 'properties' && isObject(value)) {
        for (const [name, schema] of Object.entries(value))
          stack.push({ node: schema, path: path && path.length < DEEPEST ? [...path, name] : null })
      } else if (!NOT_SCHEMAS.has(key)) stack.push({ node: value, path: null })
    }
  }
  return mirrors
}

const encode = (value: string) =>
  /^(?:[!-~](?:[ -~]*[!-~])?)?$/.test(value) && !WRAPPED.test(value)
    ? value
    : `=?base64?${Buffer.from(value).toString('base64')}?=`

/** Undefined if the header is badly encoded. */
function decode(header: string): string | undefined {
  const base64 = WRAPPED.exec(header)?.[1]
  if (base64 === undefined) return /^[\t -~]*$/.test(header) ? header : undefined
  const text = Buffer.from(base64, 'base64').toString()
  return Buffer.from(text).toString('base64') === base64 ? text : undefined
}

/** Knows which arguments each tool wants repeated, from the tool lists that pass. */
export class MirroredHeaders {
  readonly #tools = new Map<string, Mirrors>()

  /** Takes a `tools/list` result, and gives what is wrong with each invalid tool, by its place in the list. */
  learn(result: unknown): Map<number, string> {
    const { tools } = objectOr(result)
    const invalid = new Map<number, string>()
    for (const [index, tool] of (Array.isArray(tools) ? tools : []).entries()) {
      const name = stringOr(objectOr(tool).name) ?? ''
      const mirrors = mirrorsOf(objectOr(tool).inputSchema)
      if (typeof mirrors === 'string')
        invalid.set(index, `The tool "${name}" has an invalid ${ANNOTATION}: ${mirrors}.`)
      this.#tools.set(name, typeof mirrors === 'string' ? new Map() : mirrors)
    }
    return invalid
  }

  /** The headers that a request must carry. */
  headersFor(request: Request): Record<string, string> {
    const headers: Record<string, string> = {}
    for (const [name, { value }] of this.#expected(request))
      if (value !== undefined) headers[name] = encode(value)
    return headers
  }

  /** What is wrong with the headers that a request came with, if anything. */
  mismatch(request: Request, headers: Record<string, string | string[] | undefined>): string | undefined {
    for (const [name, { value, isNumber }] of this.#expected(request)) {
      const header = headers[name]?.toString()
      if (header === undefined && value === undefined) continue
      if (header === undefined) return `The ${name} header is missing.`
      const given = decode(header)
      if (given === undefined) return `The ${name} header is badly encoded.`
      const isSame =
        given === value ||
        (isNumber && typeof tryParse(given) === 'number' && canonical(given) === canonical(value ?? ''))
      if (!isSame) return `The ${name} header differs from the body.`
    }
    return undefined
  }

  #expected(request: Request): Map<string, { value: string | undefined; isNumber?: boolean }> {
    const { method, params, text } = request
    const expected = new Map<string, { value: string | undefined; isNumber?: boolean }>([
      ['mcp-protocol-version', { value: statelessVersionOf(request) ?? undefined }],
      ['mcp-method', { value: method }],
    ])
    const subject = stringOr(params[NAME_PARAMS.get(method) ?? ''])
    if (subject === null) return expected
    expected.set('mcp-name', { value: subject })
    const jsonAt = finderIn(text)
    for (const [name, path] of (method === 'tools/call' && this.#tools.get(subject)) || []) {
      const json = jsonAt(['params', 'arguments', ...path]) ?? 'null'
      const parsed = tryParse(json)
      const isNumber = typeof parsed === 'number'
      // An integer too large for a double keeps its own digits.
      const exact = isNumber && !Number.isSafeInteger(parsed) ? json : undefined
      const isPlain = isNumber || typeof parsed === 'string' || typeof parsed === 'boolean'
      expected.set(name, { value: isPlain ? (exact ?? String(parsed)) : undefined, isNumber })
    }
    return expected
  }
}
