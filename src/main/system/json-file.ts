import { existsSync } from 'node:fs'
import type { ParseError } from 'jsonc-parser'
import { tryParse } from '../../shared/json-text.ts'
import { readTextFile } from './files.ts'
import { causeOf, jsonc, LENIENT } from './jsonc.ts'
import { withinDepth } from './nesting.ts'
import { positionsIn } from './positions.ts'

function parseLeniently(text: string): unknown {
  const errors: ParseError[] = []
  const value: unknown = jsonc().parse(text, errors, LENIENT)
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
  return withinDepth(() => tryParse(text) ?? parseLeniently(text))
}
