// The server's messages that have some structure, read and written.
import type { PostgresColumn, PostgresReport } from '../../../shared/outgoing/postgres.ts'
import { isBinaryAt } from './cells.ts'
import { oidOf, sizeOf, typeNamed } from './types.ts'
import { int16, int32, list, message, Reader, text } from './wire.ts'

const FIELDS = new Map<string, keyof PostgresReport>([
  ['S', 'localSeverity'],
  ['V', 'severity'],
  ['C', 'code'],
  ['M', 'message'],
  ['D', 'detail'],
  ['H', 'hint'],
  ['P', 'position'],
  ['p', 'internalPosition'],
  ['q', 'internalQuery'],
  ['W', 'where'],
  ['s', 'schema'],
  ['t', 'table'],
  ['c', 'column'],
  ['d', 'dataType'],
  ['n', 'constraint'],
  ['F', 'file'],
  ['L', 'line'],
  ['R', 'routine'],
])
const usualSeverity = (type: string) => (type === 'E' ? 'ERROR' : 'NOTICE')

/** Of an error (`E`) or a notice (`N`), which may have been cut. */
export function readReport(type: string, body: Buffer): PostgresReport {
  const fields: PostgresReport = { code: '', message: '' }
  for (const field of body.toString().split('\0', 256)) {
    const name = FIELDS.get(field.charAt(0))
    if (name) fields[name] = field.slice(1)
  }
  const { localSeverity, severity = localSeverity, ...report } = fields
  return {
    ...report,
    ...(severity !== usualSeverity(type) && { severity }),
    ...(localSeverity !== severity && { localSeverity }),
  }
}

export function reportMessage(type: 'E' | 'N', report: PostgresReport): Buffer {
  const { severity = usualSeverity(type), localSeverity = severity } = report
  const whole = { ...report, severity, localSeverity }
  const fields = [...FIELDS].flatMap(([letter, name]) =>
    whole[name] === undefined ? [] : text(letter + whole[name]),
  )
  return message(type, ...fields, text(''))
}

export const fatalMessage = (code: string, words: string): Buffer =>
  reportMessage('E', { severity: 'FATAL', code, message: `Sluice: ${words}` })

export function readColumns(body: Buffer): { columns: PostgresColumn[]; formats: number[] } {
  const reader = new Reader(body)
  const formats: number[] = []
  const columns = reader.list(() => {
    const [name, table, column, oid] = [reader.text(), reader.oid(), reader.int16(), reader.oid()]
    const [, modifier, format] = [reader.int16(), reader.int32(), reader.int16()]
    formats.push(format)
    return {
      name,
      type: typeNamed(oid),
      ...(modifier !== -1 && { modifier }),
      ...(table !== 0 && { table, column }),
    }
  })
  return { columns, formats }
}

/** Says that there are no rows, if there are no columns. */
export function columnsMessage(columns: PostgresColumn[] | undefined, formats: number[] = []): Buffer {
  const fields = columns?.map(({ name, type, modifier = -1, table = 0, column = 0 }, index) => {
    const format = int16(Number(isBinaryAt(formats, index)))
    return Buffer.concat([
      text(name),
      int32(table),
      int16(column),
      int32(oidOf(type)),
      int16(sizeOf(type)),
      int32(modifier),
      format,
    ])
  })
  return fields ? message('T', list(fields)) : message('n')
}

export function readParameterTypes(body: Buffer): string[] {
  const reader = new Reader(body)
  return reader.list(reader.oid).map(typeNamed)
}

export const settingMessages = (settings: Record<string, string> = {}): Buffer[] =>
  Object.entries(settings).map(([name, value]) => message('S', text(name), text(value)))
