import { messageOf, UserError } from '../../shared/errors.ts'
import { isObject, type JsonObject } from '../../shared/json-text.ts'
import { DEFAULT_SETTINGS, THEMES, type Settings } from '../../shared/settings.ts'
import { readTextFile, replaceFile } from './files.ts'
import { settingsFile } from './home.ts'
import { readJsonFile } from './json-file.ts'

function readStored(file: string): JsonObject {
  const stored = readJsonFile(file)
  if (!isObject(stored)) throw new Error('it must hold a JSON object')
  return stored
}

function expectationOf(key: keyof Settings, value: unknown): [isMet: boolean, expected: string] {
  const usual = DEFAULT_SETTINGS[key]
  if (key === 'theme') return [THEMES.some((theme) => theme === value), THEMES.join(' or ')]
  if (Array.isArray(usual))
    return [Array.isArray(value) && value.every((item) => typeof item === 'string'), 'a list of strings']
  if (typeof usual === 'number') return [typeof value === 'number' && value > 0, 'a number above 0']
  return [typeof value === typeof usual, typeof usual === 'string' ? 'a string' : 'true or false']
}

// Checked by hand, because the wrapper reads this as it starts and cannot afford to load a validator.
function problemWith(key: string, value: unknown): string | undefined {
  if (!Object.hasOwn(DEFAULT_SETTINGS, key))
    return `"${key}" is no setting (there are ${Object.keys(DEFAULT_SETTINGS).join(', ')})`
  const [valid, expected] = expectationOf(key as keyof Settings, value)
  return valid ? undefined : `"${key}" must be ${expected}, not ${JSON.stringify(value)}`
}

/** A slip elsewhere in the file must not have secrets recorded. */
function asksForRedaction(file: string): boolean {
  try {
    return /^(?!\s*\/\/).*redact\W{1,8}true/im.test(readTextFile(file, { fatal: false }))
  } catch {
    return false
  }
}

/** Never throws: defaults stand in for what cannot be read, and `problem` says why. */
export function readSettings(home: string): { settings: Settings; problem: string | undefined } {
  const file = settingsFile(home)
  const settings = { ...DEFAULT_SETTINGS }
  const problems: string[] = []
  try {
    for (const [key, value] of Object.entries(readStored(file))) {
      const problem = problemWith(key, value)
      if (problem) problems.push(problem)
      else Object.assign(settings, { [key]: value })
    }
  } catch (error) {
    problems.push(messageOf(error))
  }
  if (problems.length > 0) settings.redact ||= asksForRedaction(file)
  return { settings, problem: problems.length > 0 ? `${file}: ${problems.join('; ')}.` : undefined }
}

export function updateSettings(home: string, changes: Partial<Settings>): Settings {
  const file = settingsFile(home)
  try {
    replaceFile(file, JSON.stringify({ ...readStored(file), ...changes }, null, 2) + '\n')
  } catch (error) {
    throw new UserError(`${file} was left as it is: ${messageOf(error)}.`)
  }
  return readSettings(home).settings
}
