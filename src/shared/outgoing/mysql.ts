import { z } from 'zod'
import { bytesSchema } from './bytes.ts'
import { cell, sqlColumn, sqlError, sqlRequest, sqlResult } from './sql.ts'

const upTo = (most: number) => z.int().min(0).max(most).optional()

export const mysqlRequest = sqlRequest.extend({
  /** MySQL's query attributes, which are not compared. */
  attributes: z.record(z.string(), cell).optional(),
  /** Of MariaDB's bulk execution: how many rows of values `parameters` holds, one after another. */
  batchRows: z.int().min(0).optional(),
  /** The whole size, where the request was too large to keep and only the start of its SQL is here. */
  cutFromBytes: z.number().optional(),
})

const mysqlColumn = sqlColumn.extend({
  table: z.string().optional(),
  /** These three are here where an alias, or another database, makes them differ. */
  originalName: z.string().optional(),
  originalTable: z.string().optional(),
  database: z.string().optional(),
  length: upTo(0xffff_ffff),
  decimals: upTo(0xff),
  /** Words, such as `not_null unsigned`. */
  flags: z.string().optional(),
  /** Its number, unless it is the connection's. */
  collation: upTo(0xffff),
  /** MariaDB's, such as `uuid` and `json`. */
  typeName: z.string().optional(),
  format: z.string().optional(),
})

const sessionChange = z.union([
  z.strictObject({ variable: z.string(), value: z.string() }),
  z.strictObject({ database: z.string() }),
  z.strictObject({ kind: z.int().min(0).max(0xff), data: bytesSchema }),
])

const mysqlResult = sqlResult.extend({
  columns: z.array(mysqlColumn).optional(),
  /** An error ended the rows, or a cursor was not read to its end. */
  isUnfinished: z.boolean().optional(),
  affectedRows: z.number().optional(),
  /** Text where a number would be rounded. */
  insertId: z.union([z.int().min(0), z.string().regex(/^\d{1,20}$/)]).optional(),
  warnings: upTo(0xffff),
  info: z.string().optional(),
  /** Words, such as `in_transaction autocommit`. Left out, it is `autocommit`. */
  status: z.string().optional(),
  sessionChanges: z.array(sessionChange).optional(),
  /** What `LOAD DATA LOCAL` asked for. Its content is not kept. */
  localFile: z.string().optional(),
})

export const mysqlResponse = z.strictObject({
  /** One for each statement that succeeded. */
  results: z.array(mysqlResult).optional(),
  /** Its `code` is the number, such as 1146, and its `state` the SQLSTATE. */
  error: sqlError.extend({ state: z.string().optional() }).optional(),
  /** The error came when the statement was prepared. */
  atPrepare: z.boolean().optional(),
  /** The whole size, where only the start of the response is here. */
  cutFromBytes: z.number().optional(),
})

export type MysqlRequest = z.infer<typeof mysqlRequest>
export type MysqlResponse = z.infer<typeof mysqlResponse>
export type MysqlResult = z.infer<typeof mysqlResult>
export type MysqlColumn = z.infer<typeof mysqlColumn>
export type MysqlError = NonNullable<MysqlResponse['error']>
export type SessionChange = z.infer<typeof sessionChange>
