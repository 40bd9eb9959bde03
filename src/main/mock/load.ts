import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { isObject, tryParse } from '../../shared/json-text.ts'
import { describeProblems } from '../policy/located.ts'
import { readTextFile } from '../system/files.ts'
import { mockOfScan } from './from-catalogue.ts'
import type { Mock } from './model.ts'
import { parseMock } from './read.ts'

const CAUSES: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' }

export function readMockText(file: string): string {
  try {
    return readTextFile(file)
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${CAUSES[codeOf(error)] ?? messageOf(error)}.`, 'not-found')
  }
}

/** From a mock file or a catalogue. */
export function loadMock(file: string): { mock: Mock; warnings: string[] } {
  const text = readMockText(file)
  const [first = '', second = ''] = text.split('\n', 2)
  if (isObject(tryParse(first)) && second.startsWith('{'))
    throw new UserError(`${file} looks like a recording. Make a mock of it first, with "sluice mock create".`)
  const scanned = mockOfScan(text)
  const { mock, problems } = scanned ? { mock: scanned, problems: [] } : parseMock(text)
  if (!mock) throw new UserError(`The mock has errors:\n${describeProblems(file, problems)}`)
  return { mock, warnings: problems.map((problem) => describeProblems(file, [problem])) }
}
