// What PostgreSQL's and MySQL's statements and results have in common.
import { z } from 'zod'
import { bytesSchema } from './bytes.ts'

/** As the database would print it, whichever format it travelled in. Null is SQL's NULL. */
export const cell = bytesSchema.nullable()
export type Cell = z.infer<typeof cell>

export const sqlRequest = z.strictObject({
  sql: z.string(),
  parameters: z.array(cell).optional(),
  database: z.string().optional(),
})

export const sqlColumn = z.strictObject({ name: z.string(), type: z.string().optional() })

export const sqlResult = z.strictObject({
  columns: z.array(sqlColumn).optional(),
  rows: z.array(z.array(cell)).optional(),
  /** How many rows there were, where they were too many to keep and only the first are here. */
  cutFromRows: z.number().optional(),
})

export const sqlError = z.strictObject({ code: z.string(), message: z.string() })
