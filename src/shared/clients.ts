// The MCP clients on this machine, their config files, and the calls that put Sluice in front of their servers.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'

export interface ClientInfo {
  /** As `--client` takes it, such as `claude-desktop`. */
  id: string
  title: string
  /** How to make it read its config again, as a sentence. */
  restart: string
  /** The kinds of server that it keeps in no file, each with the reason that they cannot be captured. */
  outOfReach: string[]
}

export interface FoundServer {
  /** Tells it from the other entries of its file. */
  key: string
  name: string
  /** The project that it is limited to, where one file serves several. */
  project: string | null
  /** Of the entry as the user wrote it. */
  kind: 'stdio' | 'remote' | 'other'
  /** Its own command line or URL, secrets masked. */
  target: string
  /** Also true of a gateway's entry, which unwrapping removes. */
  wrapped: boolean
  /** The client has it turned off. */
  disabled: boolean
  /** Why it cannot be wrapped, or once wrapped, unwrapped. */
  obstacle: string | null
  /** It appeared after Sluice first looked for its file, is not wrapped, and has not been dismissed. */
  isNew: boolean
  /** The latest session that had a frame since the entry was wrapped. */
  session: string | null
}

export interface ConfigFile {
  path: string
  /** Ids of the clients that read it. None for a named file of no known client. */
  clients: string[]
  scope: 'user' | 'project' | 'system' | 'named'
  servers: FoundServer[]
  /** Why it is left alone. */
  problem: { message: string; line: number | null; column: number | null } | null
  warnings: string[]
}

export interface Inventory {
  /** All that Sluice knows, found or not. */
  clients: ClientInfo[]
  /** Only those that exist. */
  files: ConfigFile[]
  /** The project folders and files that the user added. */
  places: string[]
}

export interface FileEdit {
  file: string
  /** The names of the servers that change. */
  servers: string[]
  /** The changed lines with their context, secrets masked. Each line starts with a space, `-` or `+`. */
  hunks: { oldStart: number; newStart: number; lines: string[] }[]
  /** Of the content that the edit was worked out from. */
  stamp: string
  warnings: string[]
}

export interface Skipped {
  file: string
  server: string | null
  reason: string
}

export interface Plan {
  edits: FileEdit[]
  skipped: Skipped[]
}

export interface Outcome {
  changed: { file: string; servers: string[]; backup: string }[]
  failed: Skipped[]
  /** Ids of the clients that must read their config again. */
  restart: string[]
}

const entries = z.array(z.object({ file: z.string(), key: z.string() }))
const change = z.object({
  action: z.enum(['wrap', 'unwrap']),
  /** `all` is every entry of the inventory and, for unwrapping, of any other file that Sluice has wrapped. */
  entries: z.union([entries, z.literal('all')]),
  /** A client's id. Wrapping also gives it the gateway's entry, and unwrapping takes that out. */
  gateway: z.string().optional(),
})
export type Change = z.output<typeof change>

export const clientsApi = {
  'clients.list': takes(nothing).gives<Inventory>(),
  /** Writes nothing. */
  'clients.plan': takes(change).gives<Plan>(),
  /** Changes only the files in `stamps`. One that has changed since its stamp is left alone, and listed as failed. */
  'clients.apply': takes(change.extend({ stamps: z.record(z.string(), z.string()) })).gives<Outcome>(),
  /** A project folder or a config file, remembered. Rejects a path that does not exist. */
  'clients.addPlace': takes(z.object({ path: z.string().trim().min(1) })).gives<Inventory>(),
  'clients.removePlace': takes(z.object({ path: z.string() })).gives<Inventory>(),
  /** They no longer count as new. */
  'clients.dismiss': takes(z.object({ entries })).gives<Inventory>(),
}

export interface ClientsEvents {
  /** Whenever anything in it changes. */
  clients: Inventory
}
