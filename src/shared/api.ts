// The API, declared once. `service/` implements it; Electron IPC and the WebSocket carry it.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import { clientsApi, type ClientsEvents } from './clients.ts'
import { desktopApi, type DesktopEvents } from './desktop.ts'
import { diffApi } from './diff/api.ts'
import { filtersApi } from './filter/api.ts'
import { findingsApi } from './findings.ts'
import { gatewaySetupApi } from './gateway-setup.ts'
import { gatewayApi, type GatewayEvents } from './gateway.ts'
import { decision, intercept, type Intercept, type ShownHold } from './holds.ts'
import { liveApi } from './live.ts'
import type { DryRun, PolicyFile, PolicyProblem, PolicyText, Quota, ToolInfo } from './policies.ts'
import type { CallDetail, CallRow, FrameBody, Notice, SessionDetail, SessionRow } from './model.ts'
import { LONGEST_NOTE } from './model.ts'
import { outgoingApi } from './outgoing/api.ts'
import { overridesApi, type OverridesEvents } from './overrides.ts'
import { mocksApi } from './mocks.ts'
import { problemsApi } from './problems.ts'
import { replayApi, type ReplayEvents } from './replay.ts'
import { routeConfig, type Route } from './routes.ts'
import { serversApi } from './servers.ts'
import { THEMES, type Settings } from './settings.ts'
import { shareApi, type ShareEvents } from './share.ts'
import { timelineApi } from './timeline.ts'

const SORT_COLUMNS = ['time', 'server', 'method', 'name', 'status', 'duration', 'size'] as const

const timeRange = z.object({ from: z.number(), to: z.number() })
export type TimeRange = z.output<typeof timeRange>

const callQuery = z.object({
  /** All sessions if absent. */
  session: z.string().optional(),
  /** In the language of `filter/parse.ts`. */
  filter: z.string().default(''),
  /** Only the calls that began in this time. */
  range: timeRange.optional(),
  sort: z.enum(SORT_COLUMNS).default('time'),
  descending: z.boolean().default(false),
})
export type CallQuery = z.output<typeof callQuery>

/** How many calls began in each of some equal stretches of time. */
export interface Activity extends TimeRange {
  calls: number[]
  errors: number[]
}

/**
 * How much of a filter's scan of bodies to do before answering: all of it, one short step, or nothing more. What
 * was found is kept, so asking again goes on, and a scan is cancelled by not asking.
 */
const scan = z.enum(['all', 'step', 'none']).default('all')
export type ScanEffort = z.output<typeof scan>

export interface ScanProgress {
  /** How many calls may yet prove to match. */
  left: number
}

export interface CallPage {
  total: number
  /** The position of `rows[0]` among all that match. */
  offset: number
  rows: CallRow[]
  /** Set while `total` and `rows` cover only the calls scanned so far, which are the newest. */
  scan?: ScanProgress
}

export interface AppInfo {
  version: string
  /** The data folder. */
  home: string
  /** The command that starts `sluice` on this machine, from any folder and with any PATH. */
  launcher: string
  logFile: string
  /** The `desktop.*` calls work. */
  isDesktop: boolean
  notices: Notice[]
}

const id = z.number().int()
const reveal = z.boolean().default(false)
/** Whose policy: a server's name, or null for all servers. */
const server = z.string().min(1).nullable()
/** A route, or a session's `upstream` if nothing was removed from it. */
const upstreamOwner = z.union([
  z.object({ route: z.string() }),
  z.object({ url: z.string() }),
  z.object({ behindGateway: z.string() }),
])

export const api = {
  ...clientsApi,
  ...desktopApi,
  ...diffApi,
  ...filtersApi,
  ...findingsApi,
  ...gatewaySetupApi,
  ...gatewayApi,
  ...liveApi,
  ...serversApi,
  ...outgoingApi,
  ...overridesApi,
  ...mocksApi,
  ...shareApi,
  ...problemsApi,
  ...replayApi,
  ...timelineApi,

  'app.info': takes(nothing).gives<AppInfo>(),
  /** Cuts short the wait after a `store-stopped` notice. */
  'app.restartStore': takes(nothing).gives<null>(),
  /** Answers once the demo's first session is recorded. Does nothing while a demo runs. */
  'demo.start': takes(nothing).gives<null>(),

  /** Newest first. */
  'sessions.list': takes(nothing).gives<SessionRow[]>(),
  'sessions.get': takes(z.object({ id: z.string() })).gives<SessionDetail>(),
  'sessions.update': takes(
    z.object({
      id: z.string(),
      label: z.string().max(200).nullable().optional(),
      pinned: z.boolean().optional(),
    }),
  ).gives<SessionRow>(),
  /** A session that is still running comes back with its next frame. */
  'sessions.delete': takes(z.object({ id: z.string() })).gives<null>(),

  'calls.page': takes(
    z.object({
      query: callQuery,
      offset: z.union([id.min(0), z.literal('end')]),
      limit: id.min(1).max(1000),
      /** A call that `offset` counts back from, so that rows arriving above it do not shift the page. */
      anchor: id.optional(),
      scan,
    }),
  ).gives<CallPage>(),
  /** Null if the call does not match. */
  'calls.position': takes(z.object({ query: callQuery, id, scan })).gives<number | null>(),
  /** Over the query's range, or else from its first call to its last. Null if no call matches. */
  'calls.activity': takes(
    z.object({ query: callQuery, buckets: id.min(1).max(1000), scan }),
  ).gives<Activity | null>(),
  'calls.annotate': takes(
    z.object({
      id,
      starred: z.boolean().optional(),
      note: z.string().max(LONGEST_NOTE).nullable().optional(),
    }),
  ).gives<CallRow>(),
  /** Long frames are cut short; `frames.get` has the rest. */
  'calls.get': takes(z.object({ id, reveal })).gives<CallDetail>(),

  'frames.get': takes(z.object({ id, reveal })).gives<FrameBody>(),
  /** The exact bytes, secrets included, in Base64. */
  'frames.bytes': takes(z.object({ id })).gives<string>(),
  /** What passed beside the calls (stderr, noise, notifications, stray answers, gaps): the newest, in order. */
  'frames.log': takes(
    z.object({
      session: z.string(),
      since: z.number().optional(),
      until: z.number().optional(),
      /** A frame id, to page backwards from. */
      before: id.optional(),
      limit: id.min(1).max(1000),
      reveal,
    }),
  ).gives<{ frames: FrameBody[]; hasEarlier: boolean }>(),

  /** In order of name. */
  'routes.list': takes(nothing).gives<Route[]>(),
  /** Adds a route, or changes the one named by `replaces`, and starts it. A failure to start is its `problem`. */
  'routes.save': takes(z.object({ route: routeConfig, replaces: z.string().optional() })).gives<Route>(),
  /** Remembered for the next launch. */
  'routes.setRunning': takes(z.object({ name: z.string(), running: z.boolean() })).gives<Route>(),
  'routes.delete': takes(z.object({ name: z.string() })).gives<null>(),

  /** Opens the system's browser, and answers when the sign-in is over, which may take minutes. */
  'auth.login': takes(upstreamOwner).gives<null>(),
  /** Ends the sign-in that `auth.login` waits for, if any. */
  'auth.cancel': takes(upstreamOwner).gives<null>(),
  'auth.logout': takes(upstreamOwner).gives<null>(),
  'auth.status': takes(upstreamOwner).gives<{ signedIn: boolean }>(),

  /** A server's tools as last listed: in that session if it listed them, else in any of that server's. */
  'tools.list': takes(z.object({ server: z.string(), session: z.string().optional() })).gives<ToolInfo[]>(),
  /** Judges recorded calls by a policy that need not be saved. Rejects a text with errors. */
  'calls.dryRun': takes(z.object({ server, text: z.string() })).gives<DryRun>(),

  /** All that wait, then the latest of the rest; each group newest first. */
  'holds.list': takes(nothing).gives<ShownHold[]>(),
  'holds.get': takes(z.object({ id: z.string(), reveal })).gives<ShownHold>(),
  /** Rejects if it no longer waits, or if an edit is not valid JSON or does not fit the tool's schema. */
  'holds.decide': takes(z.object({ id: z.string(), decision })).gives<ShownHold>(),
  /** Takes back an approval that no call has used, so that the agent's retry asks again. */
  'holds.revoke': takes(z.object({ id: z.string() })).gives<null>(),
  'intercept.get': takes(nothing).gives<Intercept>(),
  'intercept.update': takes(intercept.partial()).gives<Intercept>(),

  /** The one for all servers, then one for each server that has a file or a session. */
  'policies.list': takes(nothing).gives<PolicyFile[]>(),
  'policies.read': takes(z.object({ server })).gives<PolicyText>(),
  'policies.check': takes(z.object({ text: z.string() })).gives<PolicyProblem[]>(),
  /** The JSON schema of a policy file, as text. */
  'policies.schema': takes(nothing).gives<string>(),
  /** Rejects a text with errors, and a file that has changed since `stamp`. */
  'policies.save': takes(z.object({ server, text: z.string(), stamp: z.string() })).gives<PolicyText>(),
  'policies.delete': takes(z.object({ server })).gives<null>(),
  /** A text to start from. `scan` starts the server, or connects to it, as its route or latest session did. */
  'policies.draft': takes(
    z.object({ server: z.string(), from: z.enum(['scan', 'traffic']) }),
  ).gives<string>(),
  /** The text with a rule added that holds or denies every call of a tool. Nothing is saved. */
  'policies.withRule': takes(
    z.object({ text: z.string(), tool: z.string(), action: z.enum(['require_approval', 'deny']) }),
  ).gives<string>(),
  'policies.quotas': takes(z.object({ server })).gives<Quota[]>(),

  'settings.get': takes(nothing).gives<Settings>(),
  'settings.update': takes(
    z
      .object({
        theme: z.enum(THEMES),
        redact: z.boolean(),
        notifications: z.boolean(),
        retentionDays: z.number().positive(),
        retentionMegabytes: z.number().positive(),
        journalMegabytes: z.number().positive(),
        stateDsn: z
          .string()
          .trim()
          .regex(/^(?:rediss?:\/\/\S+)?$/, 'Give a redis:// or rediss:// URL.'),
        statePrefix: z.string(),
        ignoredPaths: z.array(z.string()),
      })
      .partial(),
  ).gives<Settings>(),
}

/** What changed in the store since the batch before. */
export interface Batch {
  sessions: SessionRow[]
  removedSessions: string[]
  /** The calls that began or changed, or the latest of them in a burst. */
  calls: CallRow[]
}

export interface Events
  extends ShareEvents, OverridesEvents, ClientsEvents, ReplayEvents, DesktopEvents, GatewayEvents {
  batch: Batch
  /** All that hold now. */
  notices: Notice[]
  /** All of them, whenever one changes. */
  routes: Route[]
  /** A sign-in that `auth.login` began waits for the user at this address, which is https or loopback. */
  signIn: { url: string }
  /** As `holds.list` gives them, whenever one changes. */
  holds: ShownHold[]
  intercept: Intercept
  settings: Settings
  /** The store was replaced: whatever was read from it is void. */
  reset: null
}

export type Method = keyof typeof api
export type Input<M extends Method> = z.input<(typeof api)[M]['input']>
export type CheckedInput<M extends Method> = z.output<(typeof api)[M]['input']>
export type Output<M extends Method> = z.output<(typeof api)[M]['output']>
export type Handlers<Methods extends Method = Method> = {
  [M in Methods]: (input: CheckedInput<M>) => Output<M> | Promise<Output<M>>
}
