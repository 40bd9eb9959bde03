// What the targets share: ways to take an input, and to tell a parser's own words from an accident.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, UserError } from '../../src/shared/errors.ts'
import { ROOT } from '../support/sandbox.ts'

export const sample = (path) => readFileSync(join(ROOT, 'e2e/fixtures', path))
export const linesIn = (text) => String(text).match(/.*\n/g)
export const bytesOf = (parts) => Buffer.concat(parts.map(({ bytes }) => bytes))
export const textOf = (parts) => bytesOf(parts).toString()

export function* piecesOf(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
}

/** What `read` gives, or the words with which it refuses. */
export function refusalOf(read, isOwn = (error) => error instanceof UserError) {
  try {
    return read()
  } catch (error) {
    if (isOwn(error)) return messageOf(error)
    throw error
  }
}

export function processorMs() {
  const { user, system } = process.threadCpuUsage()
  return (user + system) / 1000
}

export const isPlainError = (error) => error.constructor === Error
export const wordsOf = (problems) => problems.map(({ message }) => message)

/** Many parsers catch whatever is thrown and report its message, so an accident is known by the engine's words. */
const ACCIDENT =
  /call stack|Cannot (?:read|set) propert|Cannot (?:convert|destructure|use 'in')|is not (?:a function|iterable)|Invalid (?:array|string|time|count|typed array) |(?:argument|value of "\w+") (?:must be|is out of range)|outside buffer bounds|constraint failed|cannot store|can only bind|\[object Object\]/

export function checkWords(words) {
  const accident = words.find((each) => ACCIDENT.test(each))
  if (accident)
    throw new Error(
      `It reported an accident: ${accident.slice(Math.max(0, accident.search(ACCIDENT) - 200)).slice(0, 400)}`,
    )
}
