// From an entry's response to the server's messages. What an entry cannot give is thrown.
import type { PostgresResponse, PostgresResult } from '../../../shared/outgoing/postgres.ts'
import { bufferFrom } from '../bytes.ts'
import { codeOf } from '../sql-tokens.ts'
import { reportMessage, settingMessages } from './answers.ts'
import { bytesFor, isBinaryAt } from './cells.ts'
import type { Statement } from './steps.ts'
import { oidOf } from './types.ts'
import { int16, int32, list, message, text, value } from './wire.ts'

const MOST_PARAMETERS = 65_535

export function rowMessages(
  { columns, rows = [] }: PostgresResult,
  formats: number[],
  from = 0,
  to = Infinity,
): Buffer {
  const messages = rows.slice(from, to).map((row) => {
    if (columns && row.length !== columns.length)
      throw new Error('a row does not have one value for each column')
    return message(
      'D',
      list(row.map((cell, at) => value(bytesFor(cell, columns?.[at], isBinaryAt(formats, at))))),
    )
  })
  return Buffer.concat(messages)
}

/** An entry that was written by hand may have no tag. */
export function completeMessage({ tag, columns }: PostgresResult, sql: string, rows: number): Buffer {
  const verb = () => codeOf(sql, 'postgres')[0]?.text.toUpperCase() ?? ''
  return message('C', text(tag ?? (columns ? `SELECT ${rows}` : verb())))
}

/** For a copy to the client, also all its data. */
export function copyMessages({
  direction,
  width,
  binary,
  data = [],
}: NonNullable<PostgresResult['copy']>): Buffer {
  const format = Number(binary ?? false)
  const formats = list(Array.from({ length: width }, () => int16(format)))
  const start = message(direction === 'in' ? 'G' : 'H', Buffer.from([format]), formats)
  return direction === 'in'
    ? start
    : Buffer.concat([start, ...data.map((row) => message('d', bufferFrom(row)))])
}

export const noticeMessages = ({ notices = [] }: PostgresResponse): Buffer =>
  Buffer.concat(notices.map((notice) => reportMessage('N', notice)))

/** What follows the results. */
export const newsMessages = ({ settings, notifications = [] }: PostgresResponse, processId: number): Buffer =>
  Buffer.concat([
    ...settingMessages(settings),
    ...notifications.map(({ channel, payload = '' }) =>
      message('A', int32(processId), text(channel), text(payload)),
    ),
  ])

/** Where the file does not have them: as the client declared them, or else text. */
export function likelyParameterTypes({ sql, parameterTypes }: Statement): string[] {
  const count = codeOf(sql, 'postgres').reduce(
    (most, token) => (token.kind === 'parameter' ? Math.max(most, Number(token.text)) : most),
    parameterTypes.length,
  )
  return Array.from(
    { length: Math.min(count, MOST_PARAMETERS) },
    (_, index) => parameterTypes[index] ?? 'text',
  )
}

export const parameterTypesMessage = (types: string[]): Buffer =>
  message('t', list(types.map((type) => int32(oidOf(type)))))
