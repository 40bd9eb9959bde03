// One replay, from its plan to its player. The window and the command line both come through here, and so through
// the checks of what the user has agreed to.
import { existsSync } from 'node:fs'
import { parsePath } from '../../shared/diff/paths.ts'
import { UserError } from '../../shared/errors.ts'
import type { SessionDetail, SessionRow } from '../../shared/model.ts'
import {
  NO_SERVER,
  type Consent,
  type Destination,
  type ReplayPlan,
  type Subject,
} from '../../shared/replay.ts'
import { isSecretName } from '../../shared/secrets.ts'
import type { Recipe } from '../clients/recipe.ts'
import { thisMachine } from '../clients/sources.ts'
import { obstaclesOf } from '../control/client.ts'
import { Guard } from '../guard/guard.ts'
import { withoutTexts } from '../journal/redact.ts'
import { OAuthAuthorizer } from '../oauth/authorizer.ts'
import { CredentialFile } from '../oauth/credentials.ts'
import { oauthOptionsOf, upstreamOf } from '../routes/routes.ts'
import { stateOptionsOf } from '../state/options.ts'
import type { StateOptions } from '../state/state-store.ts'
import { getSession, listSessions } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'
import { transcriptOf } from '../store/transcript.ts'
import type { Installation } from '../system/installation.ts'
import type { Log } from '../system/log.ts'
import { filledMessage, missingIn, spellingsOf, type Supply } from './blanks.ts'
import type { CallerOptions } from './caller.ts'
import { capturerFor } from '../outgoing/capturer.ts'
import { judgedFurtherOn } from '../proxy/context.ts'
import type { Target } from '../proxy/own-copy.ts'
import { FreshLine } from './fresh-line.ts'
import { namesGateway, recipesBehind, runnableGateway } from './gateway.ts'
import { liveLine, NOT_FOR_LIVE, type Line } from './line.ts'
import { Player, type Playing } from './player.ts'
import { recipesFor } from './recipes.ts'
import { hasBlanks, readScript, type Script } from './script.ts'
import {
  OTHER_VARIABLES,
  recordedServer,
  secretHeaders,
  variablesFrom,
  type RecordedServer,
} from './server.ts'

export interface Setting {
  home: string
  installation: Installation
  /** Has the recording. */
  store: Store
  /** Where counters and holds are kept, unless the server's own entry says. */
  state: StateOptions
  log: Log
  onSignInUrl(url: URL): void
}

/** What the command line may put in place of the recorded. */
export interface Overrides {
  target?: Target
  name?: string
  config?: string
  /** For the recorded upstream. Names are in lower case. */
  headers?: Record<string, string>
}

export interface Order extends Playing, Pick<CallerOptions, 'ignore' | 'timeoutMs' | 'known' | 'onHeld'> {
  to: Destination
  consent: Consent
}

const ONLY_FRESH = 'It would change the live session under its client, so it can only go to a fresh copy.'

const policyIsGone = (file: string) =>
  `The session ran under the policy ${file}, which is gone. Put it back, or name another with "sluice replay -c".`

function isSignedIn(home: string, { upstream }: SessionDetail): boolean {
  try {
    return upstream !== null && new CredentialFile(home, new URL(upstream)).read() !== undefined
  } catch {
    return false
  }
}

/** Not every variable is a secret, and one such as DEBUG=true would take a common word out of the recording. */
const secretsAmong = (variables: Record<string, string>) =>
  Object.entries(variables).flatMap(([name, value]) =>
    isSecretName(name) || value.length >= 12 ? value : [],
  )

const wentBadly = ({ errors, ending }: SessionRow) =>
  errors > 0 || (ending?.reason === 'exited' && ending.exitCode !== 0 && !ending.stoppedBy)

/** Optional values alone are not worth a question, until a replay has gone badly without them. */
function withoutIdleQuestions(plan: ReplayPlan, sessions: SessionRow[]): ReplayPlan {
  const { fresh, tools, missing, session } = plan
  const isAsking =
    tools.length + missing.length > 0 ||
    fresh?.needsConfirming ||
    fresh?.missing.some(({ isOptional }) => !isOptional) ||
    sessions.some((other) => other.replayOf === session && wentBadly(other))
  return !fresh || isAsking ? plan : { ...plan, fresh: { ...fresh, missing: [] } }
}

async function liveObstacle(home: string, { session, steps }: Script): Promise<string | null> {
  if (session.imported) return 'This session was imported.'
  if (session.ending) return 'This session has ended.'
  if (steps.every(({ method }) => NOT_FOR_LIVE.has(method))) return ONLY_FRESH
  return (await obstaclesOf(home, session.id)).inject
}

export class Replay {
  readonly plan: ReplayPlan
  readonly #setting: Setting
  readonly #script: Script
  readonly #server: RecordedServer | undefined
  readonly #overrides: Overrides
  /** For a fresh copy, in place of the data folder's. */
  readonly #policy: string | undefined

  /** Starts and sends nothing. */
  static async prepare(setting: Setting, subject: Subject, overrides: Overrides = {}): Promise<Replay> {
    const { home, store } = setting
    const script = store.use((db) => readScript(db, subject))
    const { session } = script
    const [recipes, live] = await Promise.all([
      session.imported ? ([] as Recipe[]) : recipesFor(home, thisMachine(), session),
      liveObstacle(home, script),
    ])
    const gateway = store.use((db) =>
      listSessions(db).some(({ id }) => id === session.behind)
        ? getSession(db, session.behind ?? '')
        : undefined,
    )
    if (gateway && !gateway.imported) recipes.unshift(...recipesBehind(home, gateway, session.name))
    const secretNames = store.use((db) => secretHeaders(db, session.id))
    const server = recordedServer(session, recipes, {
      secretNames,
      given: overrides.headers ?? {},
      isSignedIn: isSignedIn(home, session),
    })
    return new Replay(setting, script, server, overrides, live)
  }

  private constructor(
    setting: Setting,
    script: Script,
    server: RecordedServer | undefined,
    overrides: Overrides,
    live: string | null,
  ) {
    this.#setting = setting
    this.#script = script
    this.#server = server
    this.#overrides = overrides
    const { session, steps, blanks } = script
    // A policy that was named by hand still applies. Only a config entry can say that it no longer does.
    const isGone = session.policyFile !== undefined && !existsSync(session.policyFile)
    const recorded =
      overrides.name !== undefined || (isGone && server?.recipe) ? undefined : session.policyFile
    this.#policy = overrides.config ?? server?.recipe?.config ?? recorded
    const noPolicy = isGone && recorded && this.#policy === recorded ? policyIsGone(recorded) : null
    const plan = {
      server: overrides.name ?? session.name,
      session: session.id,
      calls: steps.map(({ call, method, name, asks }) => ({ call, method, name, asks })),
      tools: [...new Set(steps.flatMap(({ asks, name }) => (asks ? (name ?? '(no name)') : [])))],
      missing: missingIn((supply) => blanks.forEach(([text, owner]) => filledMessage(text, owner, supply))),
      fresh: overrides.target ? null : (server?.shown ?? null),
      obstacles: { live, fresh: server || overrides.target ? noPolicy : NO_SERVER },
    }
    this.plan = withoutIdleQuestions(plan, setting.store.use(listSessions))
  }

  /** Throws, with nothing started, unless the user has agreed to and supplied all that the plan asks for. */
  play(order: Order): Player {
    const { to, consent, ignore } = order
    this.#check(order)
    const { home, store } = this.#setting
    const { session, steps, questions } = this.#script
    const values = new Map(Object.entries(consent.values))
    const supply: Supply = ({ key }) => values.get(key)
    const hidden = spellingsOf(
      [...values].flatMap(([key, value]) =>
        key === OTHER_VARIABLES ? secretsAmong(variablesFrom(value)) : value,
      ),
    )
    const hide = (text: string) => withoutTexts(text, hidden)
    const fill = (text: string, owner: string) =>
      hasBlanks(session, text) ? filledMessage(text, owner, supply) : text
    const isLive = to === 'live'
    const script = {
      ...this.#script,
      steps: steps.map((step) =>
        isLive && NOT_FOR_LIVE.has(step.method) ? { ...step, skip: ONLY_FRESH } : step,
      ),
      questions: questions.map((each) => ({ ...each, response: fill(each.response, each.method) })),
    }
    const target = isLive ? undefined : this.#target(supply)
    const isOwnListing = !session.imported && !this.#overrides.target
    return new Player(
      async () => (target ? this.#connect(target, script, hidden) : liveLine(home, session.id)),
      {
        script,
        isLive,
        ignore,
        timeoutMs: order.timeoutMs,
        checksTools: !consent.tools && !isOwnListing,
        transcriptOf: (call) => store.use((db) => transcriptOf(db, call)),
        fill,
        hide,
        known: order.known,
        onHeld: order.onHeld,
      },
      order,
    )
  }

  #check({ to, consent, ignore }: Order): void {
    const { calls, tools, obstacles, missing } = this.plan
    const fresh = to === 'fresh' ? this.plan.fresh : null
    for (const path of ignore) parsePath(path)
    if (calls.length === 0) throw new UserError('There is no call of the client to replay.', 'not-found')
    if (obstacles[to] !== null) throw new UserError(obstacles[to], 'unavailable')
    if (fresh?.needsConfirming && consent.server !== fresh.stamp)
      throw new UserError(
        `This recording was imported, so its server must be confirmed: ${fresh.target}`,
        'usage',
      )
    if (tools.length > 0 && !consent.tools)
      throw new UserError(
        `Not marked as read-only, and so not run without a yes: ${tools.join(', ')}.`,
        'usage',
      )
    const lacking = [...missing, ...(fresh?.missing ?? [])].filter(
      ({ key, isOptional }) => !isOptional && !Object.hasOwn(consent.values, key),
    )
    if (lacking.length > 0)
      throw new UserError(
        `Not recorded, and needed: ${lacking.map(({ label }) => label).join('; ')}.`,
        'usage',
      )
  }

  #target(supply: Supply): Target {
    const server = this.#overrides.target ?? this.#server?.build(supply)
    if (!server) throw new UserError(NO_SERVER, 'unavailable')
    if ('command' in server && !this.#overrides.target && namesGateway(server))
      return runnableGateway(server, this.#setting, this.#overrides.config)
    if (!('kind' in server)) return server
    const { home } = this.#setting
    const upstream = upstreamOf(server)
    const oauth = {
      ...oauthOptionsOf(home, server, (url) => this.#setting.onSignInUrl(url)),
      clientIdAdvice: 'give --client-id to sluice login',
    }
    upstream.authorizer = new OAuthAuthorizer(upstream, oauth, true)
    return upstream
  }

  async #connect(target: Target, { session, questions }: Script, hidden: string[]): Promise<Line> {
    const { home, installation, log } = this.#setting
    const { recipe } = this.#server ?? {}
    const name = this.plan.server
    const redact = session.redacted || hidden.length > 0 || this.plan.missing.length > 0
    const guard = new Guard({
      home,
      installation,
      log,
      redact,
      server: name,
      config: this.#policy,
      state: recipe?.state ? stateOptionsOf(home, recipe.state) : this.#setting.state,
      failsOpen: false,
      isReplay: true,
    })
    try {
      await guard.start()
    } catch (error) {
      await guard.close()
      throw error
    }
    // The recorded server may reach its database only through Sluice's port.
    const tcp = this.#overrides.target ? undefined : session.capture?.tcp
    const capture = tcp && capturerFor({ home, name, log }, tcp)
    // A gateway judges each inner call itself, under the name of its server.
    const isGateway = this.#overrides.target ? undefined : session.isGateway
    const context = {
      home,
      name,
      redact,
      log,
      guard: isGateway ? judgedFurtherOn(() => guard.hasPolicy()) : guard,
      isGateway,
      capture,
      filterStdout: false,
      stderr() {},
    }
    // A supplied value need not look like a secret, so the server goes on record as it did before.
    const recorded = this.#overrides.target ? {} : { command: session.command, upstream: session.upstream }
    const facts = { ...recorded, replayOf: session.id }
    return new FreshLine({ context, target, facts, hidden, farewell: 'The replay is over.' }, questions, () =>
      guard.close(),
    )
  }
}
