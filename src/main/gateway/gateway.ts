// Many servers behind one: the clients' sessions, over stdio, HTTP or from the app's own window.
import type { GatewayConfig } from '../../shared/gateway-config.ts'
import { asLine } from '../protocol/edit.ts'
import { judgedFurtherOn, type Facts, type ProxyContext, type Session } from '../proxy/context.ts'
import { DEFAULT_IDLE_MS, type Listener } from '../proxy/listener/listener.ts'
import { runInProcess } from '../proxy/responder.ts'
import type { FrontedServer } from '../proxy/server-process.ts'
import { runStdioSession } from '../proxy/stdio-session.ts'
import { connectOwnClient, type GatewayClient } from './front/own-client.ts'
import { GatewayTalk, type TalkOptions } from './front/talk.ts'
import { createScriptRunner } from './lua/runner.ts'
import type { ScriptRunner } from './lua/script.ts'
import { openFleet, type FleetOptions } from './servers/fleet.ts'
import type { Scripting } from './tools/toolbox.ts'

export type { GatewayClient }

const MOST_CLIENTS = 256
/** Servers are told who the client is, so on stdio their start waits this long for its first request. */
const INTRODUCTION_MS = 500

export interface GatewayOptions extends FleetOptions {
  /** What the recording gives as the gateway's command line. */
  command: string[]
  /** What its sessions are called. */
  name?: string
  /** How long an HTTP client's session lives with nothing open. */
  idleMs?: number
}

export interface Gateway {
  /** Serves HTTP clients, and gives their URL. */
  listen(): Promise<string>
  /** Serves the client that started this process until it leaves, and gives the exit code. */
  serveStdio(): Promise<number>
  /** It can run scripts whichever tools other clients are shown. */
  connect(onToolsChanged: (server: string) => void): GatewayClient
  close(): Promise<void>
}

/** Rejects if a policy cannot be read. */
export async function openGateway(config: GatewayConfig, options: GatewayOptions): Promise<Gateway> {
  const { home, redact, log, command, name = 'gateway', idleMs = DEFAULT_IDLE_MS } = options
  const fleet = await openFleet(config.servers, options)
  // Each inner call is judged on the way to its own server.
  const context: ProxyContext = {
    home,
    name,
    redact,
    log,
    guard: judgedFurtherOn(fleet.hasPolicy),
    isGateway: true,
    filterStdout: false,
    stderr() {},
  }
  const facts: Facts = { transport: 'stdio', command, cwd: process.cwd() }
  const parts: (Listener | GatewayClient)[] = []
  let runner: ScriptRunner | undefined

  const scripting = (): Scripting => ({
    runner: (runner ??= createScriptRunner(options.installation.luaWorker)),
    limits: config.limits,
  })
  const shown = { fleet, scripting: config.tools === 'lua' ? scripting() : undefined }
  const talkIn = ({ recorder, relay }: Session, more?: Partial<TalkOptions>) =>
    new GatewayTalk({
      ...shown,
      session: { id: recorder.id, mark: (id, mark) => recorder.event({ type: 'marked', id, mark }) },
      write: (line) => relay.receive('server', line),
      ...more,
    })

  return {
    async listen() {
      const { serve } = await import('../proxy/listener/serve.ts')
      const { host: bind, port, token } = config
      const server: FrontedServer = {
        command,
        startInProcess: (output, session) =>
          runInProcess(output, (write) => new GatewayTalk({ ...shown, session, write })),
      }
      const listening = { bind, port, token, idleMs, mostClients: MOST_CLIENTS }
      const listener = await serve(context, server, { transport: 'http', ...listening })
      parts.push(listener)
      return listener.url
    },

    serveStdio: () =>
      runStdioSession(context, facts, (session) => {
        const talk = talkIn(session)
        const open = () => {
          clearTimeout(timer)
          talk.onRequest = () => {}
          talk.openServers()
        }
        const timer = setTimeout(open, INTRODUCTION_MS)
        // Some clients start a copy only to send it this probe.
        talk.onRequest = ({ method }) => {
          if (method !== 'server/discover') open()
        }
        return {
          send: ({ bytes }) => talk.responder.push(asLine(bytes)),
          finish: () => talk.responder.finish(),
          close: () => (clearTimeout(timer), talk.close()),
        }
      }),

    connect(onToolsChanged) {
      const own = { scripting: scripting(), onToolsChanged }
      const client = connectOwnClient(context, facts, (session) => talkIn(session, own))
      parts.push(client)
      return client
    },

    async close() {
      await Promise.all(parts.splice(0).map((part) => part.close()))
      await Promise.all([fleet.close(), runner?.close()])
    },
  }
}
