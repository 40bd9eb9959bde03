// Checks values against a server's JSON Schema. Nothing is fetched, and no schema can keep the thread for long.
import { createRequire } from 'node:module'
import { createContext, Script, type Context } from 'node:vm'
import type * as Draft7 from 'ajv'
import type * as Draft2020 from 'ajv/dist/2020.js'
import type * as Re2 from 're2js'
import { messageOf } from '../../shared/errors.ts'
import { isObject, tryParse, type JsonObject } from '../../shared/json-text.ts'

// These take long to load, and many processes never meet a schema.
const load = createRequire(import.meta.url)
const MOST_MISFITS = 5
const MOST_NODES = 20_000
/** A time limit costs more than a check whose schema and value, multiplied, are below this. */
const UNTIMED_WORK = 200_000
const COSTLY_KEYWORDS = new Set(['$dynamicRef', '$recursiveRef', 'uniqueItems'])
/** What `\s` matches in JavaScript and not in RE2. */
const WIDER_SPACES = /[^\S\t\n\f\r ]/g

export interface UsableSchema {
  /**
   * What is wrong with a value, which `name` stands for. Throws if finding out takes over `limitMs`.
   * `characters` bounds the length of its JSON, and spares a small one the timer.
   */
  misfits(value: unknown, name: string, limitMs: number, characters?: number): string[]
}
export interface UnusableSchema {
  problem: string
  /** It may well be valid, but needs a document or a draft that is not at hand. */
  isForeign: boolean
}

/** Its nodes with references written out, each of which may apply to each part of a value. Infinite if too many. */
function weightOf(schema: JsonObject): number {
  const stack: unknown[] = [schema]
  let nodes = 0
  for (; stack.length > 0; nodes++) {
    const node = stack.pop()
    if (nodes > MOST_NODES) return Infinity
    if (typeof node !== 'object' || node === null) continue
    for (const [key, value] of Object.entries(node)) {
      if (stack.length > MOST_NODES || COSTLY_KEYWORDS.has(key) || (key === '$id' && node !== schema))
        return Infinity
      const isReference = key === '$ref' && typeof value === 'string'
      const [, group = '', name = ''] =
        (isReference && /^#\/(\$defs|definitions)\/([\w.-]+)$/.exec(value)) || []
      const definitions = schema[group]
      if (!isReference) stack.push(value)
      else if (isObject(definitions)) stack.push(definitions[name])
      else return Infinity
    }
  }
  return nodes
}

function nativePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u')
  } catch {
    return new RegExp(pattern)
  }
}

/** RE2 runs in linear time, but has no lookahead or backreferences. */
function patternEngine(onBacktracking: () => void) {
  const compile = (pattern: string) => {
    const { RE2JS } = load('re2js') as typeof Re2
    try {
      const linear = RE2JS.compile(RE2JS.translateRegExp(pattern))
      const hasSpaces = /\\s/i.test(pattern)
      const test = (text: string) => linear.test(hasSpaces ? text.replaceAll(WIDER_SPACES, ' ') : text)
      // Ajv tells patterns apart by their text.
      return { test, toString: () => pattern }
    } catch {
      onBacktracking()
      return nativePattern(pattern)
    }
  }
  return Object.assign(compile, { code: 'compile' })
}

let timer: { script: Script; context: Context } | undefined

function within(timeout: number, run: () => boolean): boolean {
  timer ??= { script: new Script('run()'), context: createContext() }
  timer.context.run = run
  try {
    return timer.script.runInContext(timer.context, { timeout }) as boolean
  } finally {
    timer.context.run = undefined
  }
}

function describe({ instancePath, message, params }: Draft7.ErrorObject, name: string): string {
  const detail: unknown = params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues
  const place = instancePath.slice(1).replaceAll('/', '.') || name
  return `${place} ${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`
}

/** Ajv trips over some schemas before it can say what is wrong with them. */
function problemOf(failure: unknown): string {
  if (failure instanceof RangeError) return 'it is nested too deeply, or refers to itself without end'
  if (failure instanceof TypeError) return 'a keyword has a value of the wrong type'
  return messageOf(failure).replaceAll('[object Object]', '{…}')
}

export function compileSchema(text: string): UsableSchema | UnusableSchema {
  const schema = tryParse(text)
  if (!isObject(schema)) return { problem: 'it is not a JSON object', isForeign: false }
  const { Ajv, MissingRefError } = load('ajv') as typeof Draft7
  const { Ajv2020 } = load('ajv/dist/2020.js') as typeof Draft2020
  const { $schema, $async: _, ...rest } = schema
  const draft = typeof $schema === 'string' ? $schema : ''
  let weight = weightOf(schema)
  const options = {
    strict: false,
    allErrors: true,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    logger: false,
    // Written out, references multiply the code.
    inlineRefs: false,
    code: { optimize: false, regExp: patternEngine(() => (weight = Infinity)) },
  } as const
  let failure: unknown
  // Servers that name no draft write either.
  for (const Draft of /draft-0\d/.test(draft) ? [Ajv] : [Ajv2020, Ajv]) {
    try {
      const validate = new Draft(options).removeKeyword('id').compile(rest)
      return {
        misfits(value, name, limitMs, characters = Infinity) {
          const isQuick = weight * characters <= UNTIMED_WORK
          if (isQuick ? validate(value) : within(limitMs, () => validate(value))) return []
          // A compiled schema is kept, and would keep every error with it.
          const errors = validate.errors?.splice(0) ?? []
          return errors.slice(0, MOST_MISFITS).map((error) => describe(error, name))
        },
      }
    } catch (error) {
      failure ??= error
    }
  }
  const isRemote = failure instanceof MissingRefError && ![rest.$id, ''].includes(failure.missingSchema)
  const isForeign = isRemote || failure instanceof RangeError || /draft-0[0-4]/.test(draft)
  return { problem: problemOf(failure), isForeign }
}
