import { z } from 'zod'

/** Text where the bytes are UTF-8, so that people can read and edit them. */
export const bytesSchema = z.union([z.string(), z.strictObject({ base64: z.base64() })])
export type Bytes = z.infer<typeof bytesSchema>
