import { existsSync } from 'node:fs'
import type { ParseError, ParseOptions } from 'jsonc-parser'
import { messageOf } from '../../shared/errors.ts'
import { tryParse } from '../../shared/json-text.ts'
import { readTextFile } from './files.ts'
import { causeOf, jsonc, LENIENT } from './jsonc.ts'
import { withinDepth } from './nesting.ts'
import { positionsIn } from './positions.ts'

function parse(text: string, options: ParseOptions): unknown {
  const errors: ParseError[] = []
  const value: unknown = jsonc().parse(text, errors, options)
  const [first] = errors
  if (!first) return value ?? {}
  const { line } = positionsIn(text)(first.offset)
  throw new Error(`line ${line} is not valid JSON (${causeOf(first, text)})`)
}

/**
 * A JSON file that people may edit, so comments and trailing commas are allowed. A missing or empty one is `{}`.
 * An error gives a place and never a quote, as such files hold secrets.
 */
export function readJsonFile(file: string): unknown {
  if (!existsSync(file)) return {}
  const text = readTextFile(file)
  return withinDepth(() => tryParse(text) ?? parse(text, LENIENT))
}

/** Where a text first departs from strict JSON, if it does. */
export function faultInJson(text: string): string | undefined {
  try {
    withinDepth(() => tryParse(text) ?? parse(text, { disallowComments: true }))
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}
