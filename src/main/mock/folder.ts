// The mock files of the data folder, as the app reads and writes them.
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import type { MockCheck, MockEntryRow, MockFile, MockText } from '../../shared/mocks.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { describeProblems } from '../policy/located.ts'
import { stringAt } from '../protocol/lists.ts'
import { editTextFile } from '../system/edit-file.ts'
import { fieldsOf, unlessEmpty, withFields } from '../protocol/fields.ts'
import { createFile } from './file-names.ts'
import { readMockText } from './load.ts'
import { subjectOf, type Entry, type Mock } from './model.ts'
import { parseMock } from './read.ts'
import { mockWithoutSecrets } from './secrets.ts'
import { mockText } from './write.ts'

const SUMMARY_CHARACTERS = 200

function rowOf({ method, params, delayMs, asks, outcome, line = 1 }: Entry): MockEntryRow {
  const rest = withFields(params, { name: undefined, uri: undefined })
  const input = params.startsWith('{') ? (fieldsOf(params).get('arguments') ?? unlessEmpty(rest)) : params
  const isError =
    'error' in outcome || ('result' in outcome && fieldsOf(outcome.result).get('isError') === 'true')
  return {
    method,
    name: subjectOf(params),
    summary: maskSecrets(input ?? '').slice(0, SUMMARY_CHARACTERS),
    outcome: 'never' in outcome ? 'never' : isError ? 'error' : 'result',
    error: 'error' in outcome ? stringAt(outcome.error, 'message') : null,
    delayMs,
    questions: asks.flat().length,
    line,
  }
}

export function checkMock(text: string): MockCheck {
  const { mock, problems } = parseMock(text)
  return { problems, entries: mock?.entries.map(rowOf) ?? null, generates: mock?.generates ?? false }
}

export class MockFolder {
  readonly #folder: string

  constructor(home: string) {
    this.#folder = join(home, 'mocks')
  }

  list(): MockFile[] {
    return (existsSync(this.#folder) ? readdirSync(this.#folder) : [])
      .filter((name) => /^[^.].*\.ya?ml$/i.test(name))
      .toSorted((a, b) =>
        a.replace(/\.\w+$/, '').localeCompare(b.replace(/\.\w+$/, ''), 'en', { numeric: true }),
      )
      .map((name) => ({ name, file: join(this.#folder, name) }))
  }

  read(name: string): MockText {
    const file = join(this.#folder, name)
    const text = readMockText(file)
    return { name, file, text, stamp: createHash('sha256').update(text).digest('hex') }
  }

  save(name: string, text: string, stamp: string): MockText {
    const errors = parseMock(text).problems.filter(({ severity }) => severity === 'error')
    if (errors.length > 0)
      throw new UserError(`The mock has errors:\n${describeProblems(name, errors)}`, 'usage')
    const current = this.read(name)
    if (current.stamp !== stamp) throw new UserError(`${current.file} has changed since it was opened.`)
    editTextFile(current.file, () => text.replaceAll('\r\n', '\n'))
    return this.read(name)
  }

  /** Under a name that no file has yet, and without secrets. */
  add(given: Mock): MockFile & { removed: number } {
    const { mock, removed } = mockWithoutSecrets(given)
    const file = createFile(this.#folder, mock.name, mockText(mock))
    return { name: basename(file), file, removed }
  }

  remove(name: string): void {
    rmSync(join(this.#folder, name), { force: true })
  }
}
