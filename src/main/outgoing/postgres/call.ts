// One call that is being recorded: gathers the server's messages into its response.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { PostgresResponse, PostgresResult } from '../../../shared/outgoing/postgres.ts'
import { bytesFrom, MOST_KEPT_BYTES } from '../bytes.ts'
import { withoutPasswords } from '../sql-dialect.ts'
import type { Witness } from '../tap.ts'
import { readColumns, readParameterTypes, readReport } from './answers.ts'
import { codecOf } from './binary.ts'
import { cellFrom, isBinaryAt } from './cells.ts'
import type { Statement } from './steps.ts'
import { Reader, type Message } from './wire.ts'

export class Call {
  /** A portal from which the client may still fetch. */
  isOpen = false
  readonly #witness: Witness
  /** Asked again at the end, when the types of binary parameters may have been described. */
  readonly #asked: () => Exchange<'postgres'>
  readonly #statement: Statement | undefined
  readonly #response: PostgresResponse = {}
  #formats: number[]
  #result: PostgresResult | undefined
  #tell: ((whole: Exchange) => void) | undefined
  #isOver = false
  #bytes = 0
  #rows = 0
  #rowsOfThisFetch = 0

  constructor(
    witness: Witness,
    asked: () => Exchange<'postgres'>,
    statement?: Statement,
    formats: number[] = [],
  ) {
    this.#witness = witness
    this.#asked = asked
    this.#statement = statement
    this.#formats = formats
  }

  begin(): void {
    this.#tell ??= this.#witness.begin(withoutPasswords(this.#asked()))
  }

  /** A `failure` counts only if the server gave no error. */
  end(failure?: string): void {
    if (this.#isOver) return
    this.#isOver = true
    this.begin()
    const asked = this.#asked()
    const { error } = this.#response
    const result = this.isOpen ? this.#current() : this.#result
    if (result && (!error || result.rows || result.copy))
      this.#keep(asked.request.prepare ? result : { ...result, unfinished: true })
    const ending = failure === undefined || error ? { response: this.#response } : { failure }
    this.#tell?.(withoutPasswords({ ...asked, ...ending }))
  }

  hear({ type, body, cutFrom }: Message): void {
    if (this.#isOver) return
    const reader = new Reader(body)
    const response = this.#response
    this.#bytes += cutFrom ?? body.length
    const fits = this.#bytes <= MOST_KEPT_BYTES
    if (type === 'D' || type === 'd') this.#row(type, body, fits)
    else if (type === '2') this.isOpen = true
    else if (type === 's') this.#rowsOfThisFetch = 0
    else if (type === 'C') this.#complete(reader.text())
    else if (type === 'E') response.error = readReport(type, body)
    else if (type === 'N' && fits) (response.notices ??= []).push(readReport(type, body))
    else if (type === 'S') response.settings = { ...response.settings, [reader.text()]: reader.text() }
    else if (type === 'A' && fits) {
      const [, channel, payload] = [reader.int32(), reader.text(), reader.text()]
      response.notifications ??= []
      response.notifications.push({ channel, ...(payload && { payload }) })
    } else if (type === 't') {
      response.parameterTypes = readParameterTypes(body)
      if (this.#statement) this.#statement.parameterTypes = response.parameterTypes
    } else if (type === 'T') {
      const { columns, formats } = readColumns(body)
      if (this.#statement) this.#statement.columns = columns
      this.#formats = formats
      this.#current().columns = this.#marked(columns)
    } else if (type === 'G' || type === 'H') {
      const [binary, width] = [reader.letter() !== '\0', reader.int16()]
      this.#result = { copy: { direction: type === 'G' ? 'in' : 'out', width, ...(binary && { binary }) } }
    }
  }

  #marked(columns: NonNullable<PostgresResult['columns']>): typeof columns {
    return columns.map((column, index) =>
      isBinaryAt(this.#formats, index) && !codecOf(column.type) ? { ...column, binary: true } : column,
    )
  }

  /** A client that knows a statement's columns does not ask for them again. */
  #current(): PostgresResult {
    const columns = this.#statement?.columns
    return (this.#result ??= columns ? { columns: this.#marked(columns) } : {})
  }

  #row(type: string, body: Buffer, fits: boolean): void {
    const result = this.#current()
    this.#rows++
    this.#rowsOfThisFetch++
    if (!fits) result.cutFromRows = this.#rows
    else if (type === 'd') {
      if (result.copy) (result.copy.data ??= []).push(bytesFrom(body))
    } else {
      const reader = new Reader(body)
      const typeAt = (index: number) =>
        isBinaryAt(this.#formats, index) ? result.columns?.[index]?.type : undefined
      result.rows ??= []
      result.rows.push(reader.list(reader.value).map((bytes, index) => cellFrom(bytes, typeAt(index))))
    }
  }

  #complete(tag: string): void {
    const result = this.#current()
    this.#keep(result.columns && tag === `SELECT ${this.#rowsOfThisFetch}` ? result : { ...result, tag })
    this.#result = undefined
    this.#rows = this.#rowsOfThisFetch = 0
    this.isOpen = false
  }

  #keep(result: PostgresResult): void {
    this.#response.results ??= []
    this.#response.results.push(result)
  }
}
