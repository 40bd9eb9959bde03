// Binding a value costs more than SQLite spends on storing it. So rows go in many to a statement, and a column
// that is the same in all of them, or counts up by one, is bound once.
import type { Database, SqlValue } from './database.ts'

const ROWS_TO_A_STATEMENT = 64

/** How a column changes from row to row: by 0, by 1, or in no regular way. */
function stepOf(rows: SqlValue[][], column: number): 0 | 1 | undefined {
  const first = rows[0]?.[column]
  if (rows.every((row) => row[column] === first)) return 0
  return typeof first === 'number' && rows.every((row, index) => row[column] === first + index)
    ? 1
    : undefined
}

/** Only inside a write transaction. */
export function bulkInsert(
  db: Database,
  table: string,
  columns: readonly string[],
  rows: SqlValue[][],
): void {
  // OR FAIL spares SQLite a journal for undoing the statement: any failure undoes the whole transaction.
  const insert = `INSERT OR FAIL INTO ${table} (${columns.join()}) VALUES`
  const grouped = rows.length - (rows.length % ROWS_TO_A_STATEMENT)
  if (grouped > 0) {
    const steps = columns.map((_, column) => stepOf(rows, column))
    const varying = [...steps.keys()].filter((column) => steps[column] === undefined)
    const slots = (index: number) =>
      columns.map((name, column) =>
        steps[column] === undefined ? '?' : `@${name}${steps[column] ? ` + ${index}` : ''}`,
      )
    const statement = db.prepare(
      `${insert} ${Array.from({ length: ROWS_TO_A_STATEMENT }, (_, index) => `(${slots(index).join()})`).join()}`,
    )
    for (let at = 0; at < grouped; at += ROWS_TO_A_STATEMENT) {
      const values: unknown[] = [
        Object.fromEntries(columns.map((name, column) => [name, rows[at]?.[column]])),
      ]
      for (const row of rows.slice(at, at + ROWS_TO_A_STATEMENT))
        for (const column of varying) values.push(row[column])
      statement.run(...values)
    }
  }
  const single = `${insert} (${columns.map(() => '?').join()})`
  for (const row of rows.slice(grouped)) db.run(single, ...row)
}
