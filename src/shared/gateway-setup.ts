// The app's gateway as `gateway.json` describes it, and the calls that change that file.
// A client is connected by `clients.plan` and `clients.apply`, with `{ action, entries: [], gateway: CLIENT_ID }`.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { ConfigProblem, GatewayConfig } from './gateway-config.ts'
import { port } from './routes.ts'

interface ShownServer {
  name: string
  kind: 'stdio' | 'remote' | 'other'
  /** Its command line or URL, secrets masked. */
  target: string
}

export interface ChosenServer extends ShownServer {
  /** Null allows all. */
  allowedTools: string[] | null
  disabled: boolean
}

/** A server of the clients' configs or the routes. Those that are started in the same way are one. */
export interface Candidate extends ShownServer {
  id: string
  /** `label` names the clients, or is "Routes". */
  foundIn: { label: string; file: string; name: string }[]
  /** Its name among the chosen, if it is one of them. */
  chosenAs: string | null
  /** Why it cannot be chosen. */
  obstacle: string | null
}

export interface GatewayClient {
  id: string
  title: string
  /** The config that has the gateway's entry, or would get it. */
  file: string
  connected: boolean
  /** Why it cannot be connected. */
  obstacle: string | null
  /** What its user should still do, such as turning off entries that are now behind the gateway. */
  remarks: string[]
}

export interface GatewaySetup extends Pick<GatewayConfig, 'port' | 'tools'> {
  /** It need not exist yet. */
  file: string
  servers: ChosenServer[]
  /** While there is one the gateway does not start. Having no servers yet is not listed. */
  problems: ConfigProblem[]
  warnings: string[]
  /** False if the file cannot be parsed. Every change is then refused. */
  isEditable: boolean
  candidates: Candidate[]
  /** Those that are installed. */
  clients: GatewayClient[]
}

const name = z.string()

export const gatewaySetupApi = {
  'gatewaySetup.get': takes(nothing).gives<GatewaySetup>(),
  /** A name that is taken gets a number. */
  'gatewaySetup.choose': takes(z.object({ id: z.string() })).gives<GatewaySetup>(),
  'gatewaySetup.drop': takes(z.object({ name })).gives<GatewaySetup>(),
  'gatewaySetup.allowTools': takes(
    z.object({ name, allowedTools: z.array(z.string()).nullable() }),
  ).gives<GatewaySetup>(),
  'gatewaySetup.update': takes(
    z
      .object({
        port,
        tools: z.enum(['lua', 'direct']),
      })
      .partial(),
  ).gives<GatewaySetup>(),
}
