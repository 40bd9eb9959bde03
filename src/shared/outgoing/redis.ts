import { z } from 'zod'
import { bytesSchema } from './bytes.ts'

export const redisRequest = z.strictObject({
  /** Its name, then its arguments. */
  command: z.array(bytesSchema).min(1),
})

/** Has one of the two. */
export const redisResponse = z.strictObject({ reply: z.json().optional(), error: z.string().optional() })
