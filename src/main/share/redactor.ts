// Cleans all of one export, and keeps the list of what went.
import { isUtf8 } from 'node:buffer'
import { homedir } from 'node:os'
import { basename } from 'node:path'
import type { HeaderList } from '../../shared/model.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { mapStrings } from '../../shared/outgoing/strings.ts'
import { REDACTED } from '../../shared/secrets.ts'
import type { Removal } from '../../shared/share.ts'
import { exchangeIn, hideSecrets } from '../store/exchange-text.ts'
import { userName } from '../system/user.ts'
import { KnownSecrets, literally } from './known-secrets.ts'
import { clean, spansOf, type Finder } from './secrets.ts'

const LISTED_REMOVALS = 200
const KEY_LINES = 200
const PERSON = 'name in a folder'

const HOME_FOLDER =
  /(?:(?<![\w.\]-])|(?<=\\[nrt]|\/mnt\/[a-z]|\/var))\/(?:home|Users)\/(?!Shared\b|linuxbrew\b)([^\s/\\"':;,<>|()[\]{}]{1,64})/g
/** A name there may have spaces, if a folder follows. */
const WINDOWS_HOME =
  /[a-z]:(?:\\{1,8}|\/)Users(?:\\{1,8}|\/)(?!Public\b)([^\n/\\"':;,<>|[\]]{1,64}(?=[\\/])|[^\s/\\"':;,<>|[\]]{1,64})/gi
const OPEN_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/
/** Behind whatever a logger puts in front of each line, and before whatever closes its record. */
const KEY_LINE =
  /(?<![\w+/\\])[A-Za-z0-9+/]{2,200}={0,2}(?=(?:\\[nr])*(?:"[}\]]*)?\s*$)|[A-Za-z0-9+/]{40,200}={0,2}/g
const WRAPPED_HEADER = /^=\?base64\?(.*)\?=$/s

/** What is not UTF-8 is read as Latin-1, which maps each byte to a character and back. */
const encodingOf = (bytes: Buffer) => (isUtf8(bytes) ? 'utf8' : 'latin1')

/** For a home folder that is in none of the usual places. */
function ownHome(): RegExp | undefined {
  const [home, name] = [homedir(), userName()]
  if (basename(home) !== name || name === 'root') return undefined
  return new RegExp(`${literally(home.slice(0, -name.length))}(${literally(name)})\\b`, 'g')
}

export class Redactor {
  removed = 0
  /** Teach it first, and their repeats are removed too. */
  readonly known = new KnownSecrets()
  readonly #isOn: boolean
  readonly #removals = new Map<string, Removal>()
  readonly #folders: RegExp[]
  /** For each stream in the middle of a private key, how many more lines may belong to it. */
  readonly #keyLines = new Map<string, number>()

  /** One that is off changes nothing. */
  constructor(isOn: boolean, { keepsFolders = false } = {}) {
    this.#folders = keepsFolders ? [] : [HOME_FOLDER, WINDOWS_HOME, ownHome() ?? []].flat()
    this.#isOn = isOn
  }

  get removals(): Removal[] {
    return [...this.#removals.values()]
  }

  outgoing<Call extends Exchange>(where: string, given: Call): Call {
    if (!this.#isOn) return given
    const { exchange, removed } = hideSecrets(given, REDACTED)
    removed.forEach(() => this.#note(where, 'secret'))
    return mapStrings(exchange as Call, (text) => this.text(where, text))
  }

  outgoingFrame(where: string, body: Buffer): Buffer {
    const exchange = this.#isOn ? exchangeIn(body) : undefined
    return exchange
      ? Buffer.from(JSON.stringify(this.outgoing(where, exchange)))
      : this.bytes(where, undefined, body)
  }

  text(where: string, text: string, find = this.#find): string {
    if (!this.#isOn) return text
    const cleaned = clean(text, find)
    for (const kind of cleaned.kinds) this.#note(where, kind)
    return cleaned.text
  }

  /** A frame. The lines of one `stream` must come in order. */
  bytes(where: string, stream: string | undefined, bytes: Buffer): Buffer {
    if (!this.#isOn) return bytes
    const encoding = encodingOf(bytes)
    const text = bytes.toString(encoding)
    const linesLeft = !stream || text.includes('-----END ') ? 0 : (this.#keyLines.get(stream) ?? 0)
    const opensKey = stream && OPEN_KEY.test(text.slice(text.lastIndexOf('-----END ') + 1))
    if (stream) this.#keyLines.set(stream, opensKey ? KEY_LINES : Math.max(0, linesLeft - 1))
    const inKey: Finder = (line) => [...spansOf(line, KEY_LINE, 'private key'), ...this.#find(line)]
    const cleaned = this.text(where, text, linesLeft > 0 ? inKey : this.#find)
    return cleaned === text ? bytes : Buffer.from(cleaned, encoding)
  }

  /** Every string in a value of Sluice's own. */
  value<Value>(where: string, value: Value): Value {
    if (!this.#isOn) return value
    const each = (_key: string, part: unknown) => (typeof part === 'string' ? this.text(where, part) : part)
    return JSON.parse(JSON.stringify(value, each)) as Value
  }

  /** A header may repeat an argument in Base64. */
  headers(where: string, headers: HeaderList): HeaderList {
    return headers.map(([name, value]) => {
      const wrapped = WRAPPED_HEADER.exec(value)?.[1]
      const inner = wrapped && Buffer.from(wrapped, 'base64').toString()
      return [name, inner && this.text(where, inner) !== inner ? REDACTED : value]
    })
  }

  readonly #find: Finder = (text) =>
    this.known.find(text).concat(...this.#folders.map((pattern) => spansOf(text, pattern, PERSON)))

  #note(where: string, kind: string): void {
    this.removed++
    const key = `${kind} ${where}`
    const known = this.#removals.get(key)
    if (known) known.count++
    // A tool's name is part of the place, and may itself hold something.
    else if (this.#removals.size < LISTED_REMOVALS)
      this.#removals.set(key, { where: clean(where, this.#find).text.slice(0, 120), kind, count: 1 })
  }
}
