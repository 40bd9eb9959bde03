import { z } from 'zod'
import { sqlError, sqlRequest, sqlResult } from './sql.ts'

export const mysqlRequest = sqlRequest

export const mysqlResponse = z.strictObject({
  /** One for each statement that succeeded. */
  results: z.array(sqlResult.extend({ affectedRows: z.number().optional() })).optional(),
  error: sqlError.optional(),
})
