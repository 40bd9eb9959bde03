import { z } from 'zod'
import { sqlError, sqlRequest, sqlResult } from './sql.ts'

export const postgresRequest = sqlRequest

export const postgresResponse = z.strictObject({
  /** One for each statement that succeeded. Its `tag` is such as `INSERT 0 1`. */
  results: z.array(sqlResult.extend({ tag: z.string().optional() })).optional(),
  error: sqlError.optional(),
})
