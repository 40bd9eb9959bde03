// An HTTP request and its response. A gRPC call is one whose bodies are lists of messages.
import { z } from 'zod'
import { bytesSchema } from './bytes.ts'

/** Names are in lower case. A header that came more than once has a list. */
const headers = z.record(z.string(), z.union([z.string(), z.array(z.string())]))

const content = {
  headers: headers.optional(),
  /** Decompressed. */
  body: bytesSchema.optional(),
  /** Of gRPC, in place of `body`: each message without its frame. */
  messages: z.array(bytesSchema).optional(),
  /** The whole size, where the body was too large to keep and only its start is here. */
  cutFromBytes: z.number().optional(),
}

export const httpRequest = z.strictObject({ method: z.string(), url: z.string(), ...content })
export const httpResponse = z.strictObject({
  status: z.int().min(100).max(999),
  ...content,
  trailers: headers.optional(),
})

export type HttpRequest = z.infer<typeof httpRequest>
export type HttpResponse = z.infer<typeof httpResponse>
