import { z } from 'zod'
import { bytesSchema } from './bytes.ts'
import { sqlColumn, sqlError, sqlRequest, sqlResult } from './sql.ts'

const text = z.string().optional()
const flag = z.boolean().optional()

export const postgresRequest = sqlRequest.extend({
  /** The statement was only prepared or described, and not run. */
  prepare: flag,
  /** The whole size, where the request was too large to keep and only the start of its SQL is here. */
  cutFromBytes: z.number().optional(),
})

/** An error or a notice. */
const report = sqlError.extend({
  severity: text,
  localSeverity: text,
  detail: text,
  hint: text,
  position: text,
  internalPosition: text,
  internalQuery: text,
  where: text,
  schema: text,
  table: text,
  column: text,
  dataType: text,
  constraint: text,
  file: text,
  line: text,
  routine: text,
})

/** Its `type` is a name, or the number of a type that is not built in. */
const column = sqlColumn.extend({
  modifier: z.int32().optional(),
  /** Where it was read from, by the catalogue's numbers. */
  table: z.uint32().optional(),
  column: z.int().min(-32_768).max(32_767).optional(),
  /** Its values are as they travelled, in a binary format that Sluice does not read. */
  binary: flag,
})

const result = sqlResult.extend({
  columns: z.array(column).optional(),
  /** Such as `INSERT 0 1`. Left out where it is `SELECT` and the count of rows. */
  tag: text,
  /** The client stopped fetching, or an error came, before the last row. */
  unfinished: flag,
  copy: z
    .strictObject({
      direction: z.enum(['in', 'out']),
      width: z.int().min(0).max(32_767),
      binary: flag,
      /** What the server sent, a row each. */
      data: z.array(bytesSchema).optional(),
    })
    .optional(),
})

export const postgresResponse = z.strictObject({
  /** Of a statement that was described. */
  parameterTypes: z.array(z.string()).optional(),
  /** One for each statement that succeeded, or gave rows before it failed. */
  results: z.array(result).optional(),
  error: report.optional(),
  notices: z.array(report).optional(),
  /** Those that the server reported as changed. */
  settings: z.record(z.string(), z.string()).optional(),
  notifications: z.array(z.strictObject({ channel: z.string(), payload: text })).optional(),
})

export type PostgresRequest = z.infer<typeof postgresRequest>
export type PostgresResponse = z.infer<typeof postgresResponse>
export type PostgresResult = z.infer<typeof result>
export type PostgresColumn = z.infer<typeof column>
export type PostgresReport = z.infer<typeof report>
