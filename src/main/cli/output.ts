import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, UserError } from '../../shared/errors.ts'
import { escaped, plain, UNSAFE } from '../../shared/terminal-text.ts'
import { makeFolder } from '../system/files.ts'

export { plain }

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 }
export type Colour = keyof typeof COLOURS

/** Node's `styleText` is missing from early releases of Node 20. */
export function paint(text: string, colour: Colour | undefined): string {
  const isWanted = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  return colour && isWanted ? `\u001b[${COLOURS[colour]}m${text}\u001b[0m` : text
}

/** Waits for a slow reader, so that a long listing is never held in memory. */
export async function print(lines: string[]): Promise<void> {
  if (lines.length > 0 && !process.stdout.write(lines.join('\n') + '\n')) await once(process.stdout, 'drain')
}

export const printJson = (values: object[]): Promise<void> =>
  print(values.map((value) => JSON.stringify(value).replaceAll(UNSAFE, escaped)))

export const tell = (message: string): void => void process.stderr.write(`sluice: ${plain(message)}\n`)

/** For a file that a flag names. It may be a pipe or a device, so it is written in place. */
export function writeOutput(file: string, text: string): void {
  try {
    makeFolder(dirname(file))
    writeFileSync(file, text)
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.`)
  }
}

export const isoTime = (at: number): string => new Date(at).toISOString()

export interface Column<Row> {
  title: string
  text(row: Row): string
  colour?(row: Row): Colour | undefined
  isNumber?: boolean
  /** Longer text is cut. */
  widest?: number
}

/** Prints rows as they come. A column widens when it must, and the last is cut to fit a terminal. */
export class Table<Row> {
  readonly #columns: Column<Row>[]
  readonly #widths: number[]
  #hasTitles = false

  constructor(columns: Column<Row>[]) {
    this.#columns = columns
    this.#widths = columns.map(({ title }) => title.length)
  }

  async print(rows: Row[]): Promise<void> {
    if (rows.length === 0) return
    const cells = rows.map((row) =>
      this.#columns.map((column) => cut(plain(column.text(row)), column.widest)),
    )
    for (const texts of cells)
      for (const [index, text] of texts.entries())
        this.#widths[index] = Math.max(this.#widths[index] ?? 0, text.length)
    const lines = rows.map((row, index) => this.#line(cells[index] ?? [], (column) => column.colour?.(row)))
    const titles = this.#columns.map(({ title }) => title)
    if (!this.#hasTitles) lines.unshift(this.#line(titles, () => 'bold'))
    this.#hasTitles = true
    await print(lines)
  }

  #line(texts: string[], colourOf: (column: Column<Row>) => Colour | undefined): string {
    let room = process.stdout.columns || Infinity
    const cells = this.#columns.map((column, index) => {
      const [text = '', width = 0] = [texts[index], this.#widths[index]]
      const isLast = index === this.#columns.length - 1
      const fitted = column.isNumber
        ? text.padStart(width)
        : isLast
          ? cut(text, Math.max(room, 20))
          : text.padEnd(width)
      room -= width + 2
      return paint(fitted, colourOf(column))
    })
    return cells.join('  ').trimEnd()
  }
}

const cut = (text: string, widest = Infinity) =>
  text.length > widest ? text.slice(0, widest - 1) + '…' : text
