// A route is a local URL that the app keeps in front of a remote server or a command.
import { z } from 'zod'

const text = (what: string) => z.string().trim().min(1, `Give ${what}.`)
const BAD_PORT = 'The port must be a whole number up to 65535.'
export const port = z.int(BAD_PORT).min(0, BAD_PORT).max(65_535, BAD_PORT)

const remoteServer = z.strictObject({
  kind: z.literal('remote'),
  url: text('the URL of the server').regex(
    /^https?:\/\/\S+$/i,
    'The URL must start with http:// or https://.',
  ),
  headers: z.record(z.string(), z.string()).default({}),
  caFile: z.string().optional(),
  insecure: z.boolean().optional(),
  /** For an authorization server that does not register clients itself. */
  clientId: z.string().optional(),
  scope: z.string().optional(),
})

const commandServer = z.strictObject({
  kind: z.literal('command'),
  command: z
    .array(z.string())
    .refine(([file]) => Boolean(file?.trim()), 'Give the command that starts the server.'),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string('A variable must be text, in quotes.')).default({}),
})

export const routeConfig = z.strictObject({
  name: text('the route a name')
    .max(100, 'A name can have 100 characters at most.')
    .regex(/^\P{Cc}*$/u, 'A name cannot have tabs, line breaks or other control characters.'),
  /** What the client speaks. A remote server must speak the same. */
  transport: z.enum(['http', 'sse']).default('http'),
  /** 0 takes a free port at the first start, and keeps it from then on. */
  port: port.default(0),
  redact: z.boolean().optional(),
  server: z.discriminatedUnion('kind', [remoteServer, commandServer]),
})
export type RouteConfig = z.output<typeof routeConfig>

export interface Route {
  /** Secrets included, so that it can be edited. */
  config: RouteConfig
  /** The server's URL or command line, without secrets. */
  target: string
  /** What to give a client. Null until the route has a port. */
  url: string | null
  state: 'running' | 'stopped' | 'failed'
  /** Why it could not start. */
  problem: string | null
}
