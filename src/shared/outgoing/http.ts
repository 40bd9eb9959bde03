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
  /** The body is as it was sent, since it could not be decompressed. */
  compressed: z.boolean().optional(),
  /** It had not ended when the call did, as with a stream that the program hung up on. */
  leftOpen: z.boolean().optional(),
}

export const httpRequest = z.strictObject({ method: z.string(), url: z.string(), ...content })
export const httpResponse = z.strictObject({
  status: z.int().min(100).max(999),
  /** Where it is not the usual one for the status. */
  reason: z.string().optional(),
  ...content,
  /** Of a gRPC dialogue: for each early message, how many of the request's had come before it. */
  turns: z.array(z.int().min(0)).optional(),
  trailers: headers.optional(),
  /** The names of the headers that were not sent in lower case. */
  spelling: z.array(z.string()).optional(),
})

export type HttpHeaders = z.infer<typeof headers>
export type HttpRequest = z.infer<typeof httpRequest>
export type HttpResponse = z.infer<typeof httpResponse>
