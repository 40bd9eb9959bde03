// The mock files of both kinds, as the app reads and writes them.
import { createHash } from 'node:crypto'
import { rmSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { fieldsOf, stringAt, unlessEmpty, withFields } from '../../shared/json-fields.ts'
import type {
  MockCheck,
  MockDraft,
  MockEntryRow,
  MockFile,
  MockText,
  OutgoingMockCheck,
} from '../../shared/mocks.ts'
import type { OutgoingDetail } from '../../shared/model.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { callInMock, checkOutgoingMock } from '../outgoing/mocks/check.ts'
import { knownMockFiles, yamlFilesIn } from '../outgoing/mocks/folder.ts'
import { describeProblems } from '../policy/located.ts'
import { editTextFile } from '../system/edit-file.ts'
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

function checkOf({ kind }: MockFile, text: string): MockCheck | OutgoingMockCheck {
  if (kind === 'outgoing') return checkOutgoingMock(text)
  const { mock, problems } = parseMock(text)
  return { kind, problems, entries: mock?.entries.map(rowOf) ?? null, generates: mock?.generates ?? false }
}

const stemOf = ({ name }: MockFile) => name.replace(/\.\w+$/, '')

const listed = (kind: MockFile['kind'], files: string[]): MockFile[] =>
  files
    .map((file) => ({ kind, name: basename(file), file }))
    .toSorted((a, b) => stemOf(a).localeCompare(stemOf(b), 'en', { numeric: true }))

export class MockFolder {
  readonly #home: string
  readonly #folder: string

  constructor(home: string) {
    this.#home = home
    this.#folder = resolve(home, 'mocks')
  }

  list(): MockFile[] {
    const outgoing = knownMockFiles(this.#home)
    const others = yamlFilesIn(this.#folder).filter((file) => !outgoing.includes(file))
    return [...listed('mcp', others), ...listed('outgoing', outgoing)]
  }

  /** The window names a file by its path, and may reach no other than these. */
  #find(file: string): MockFile {
    const found = this.list().find((each) => each.file === file)
    if (!found) throw new UserError(`${file} is not among the mocks.`, 'not-found')
    return found
  }

  read(file: string): MockText {
    const found = this.#find(file)
    const text = readMockText(file)
    return { ...found, text, stamp: createHash('sha256').update(text).digest('hex') }
  }

  check({ file, text }: MockDraft): MockCheck | OutgoingMockCheck {
    return checkOf(this.#find(file), text ?? readMockText(file))
  }

  call({ file, text }: MockDraft, index: number, reveal: boolean): OutgoingDetail {
    return callInMock(text ?? this.read(file).text, index, reveal)
  }

  save(file: string, text: string, stamp: string): MockText {
    const current = this.read(file)
    const errors = checkOf(current, text).problems.filter(({ severity }) => severity === 'error')
    if (errors.length > 0)
      throw new UserError(`The mock has errors:\n${describeProblems(current.name, errors)}`, 'usage')
    if (current.stamp !== stamp) throw new UserError(`${file} has changed since it was opened.`)
    editTextFile(file, () => text.replaceAll('\r\n', '\n'))
    return this.read(file)
  }

  /** Under a name that no file has yet, and without secrets. */
  add(given: Mock, secrets?: string[]): MockFile & { removed: number } {
    const { mock, removed } = mockWithoutSecrets(given, secrets)
    const file = createFile(this.#folder, mock.name, mockText(mock))
    return { kind: 'mcp', name: basename(file), file, removed }
  }

  remove(file: string): void {
    rmSync(this.#find(file).file, { force: true })
  }
}
