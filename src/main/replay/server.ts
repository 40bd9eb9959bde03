// How to reach a recorded server again. The recording says which server it is; a recipe only adds what was left out.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { joinCommand, splitCommand } from '../../shared/command-line.ts'
import type { HeaderList, SessionDetail } from '../../shared/model.ts'
import type { FreshServer } from '../../shared/replay.ts'
import { REDACTED } from '../../shared/secrets.ts'
import { UNKNOWN, type Recipe } from '../clients/recipe.ts'
import { redactCommand, redactUrl } from '../journal/redact.ts'
import type { ServerCommand } from '../proxy/spawn.ts'
import type { RemoteServer } from '../routes/routes.ts'
import type { Database } from '../store/database.ts'
import { fromJson } from '../store/rows.ts'
import { storedSession } from '../store/sessions.ts'
import { filledWord, missingIn, type Supply } from './blanks.ts'

export interface RecordedServer {
  shown: FreshServer
  recipe: Recipe | undefined
  build(supply: Supply): ServerCommand | RemoteServer
}

const EXCHANGES_SEARCHED = 50
/** Each connection makes its own. */
const OF_THE_CONNECTION = /^(?:mcp-|last-event-id$|proxy-)/

/** The names of the request headers whose values were left out. */
export function secretHeaders(db: Database, session: string): string[] {
  const names = db
    .all<{ headers: string }>(
      `SELECT request_headers AS headers FROM exchanges WHERE session = ? AND method = 'POST' ORDER BY number LIMIT ?`,
      storedSession(db, session).key,
      EXCHANGES_SEARCHED,
    )
    .flatMap(({ headers }) => fromJson<HeaderList>(headers) ?? [])
    .filter(([name, value]) => value.includes(REDACTED) && !OF_THE_CONNECTION.test(name))
  return [...new Set(names.map(([name]) => name))]
}

function recordedUrl(text: string): string {
  if (!URL.canParse(text)) return text
  const url = new URL(text)
  url.username = url.password = ''
  return redactUrl(url.href)
}

/** A replay may stem from a file, so there a variable without a value matches nothing. */
function fits({ command, remote }: Recipe, session: SessionDetail): boolean {
  const [own, shown, recorded] = command
    ? [command, redactCommand(command), session.command]
    : [[remote?.url ?? ''], [recordedUrl(remote?.url ?? '')], [session.upstream]]
  const isOpen = (index: number) => own[index]?.includes(UNKNOWN) && !session.replayOf
  return (
    recorded?.length === own.length &&
    recorded.every((word, at) => word === shown[at] || (word && isOpen(at)))
  )
}

const withVariables = (text: string, supply: Supply) =>
  text
    .split(UNKNOWN)
    .map((part, index) =>
      index % 2 === 0
        ? part
        : (supply({ key: part, kind: 'variable', label: `the variable ${part}`, isOptional: false }) ?? ''),
    )
    .join('')

const mapValues = (map: Record<string, string>, supply: Supply) =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [name, withVariables(value, supply)]))

export const OTHER_VARIABLES = 'variables'

export const variablesFrom = (words: string): Record<string, string> =>
  Object.fromEntries(
    splitCommand(words).flatMap((word) => (/^\w+=/.test(word) ? [word.split(/=(.*)/s, 2)] : [])),
  )

function commandOf(session: SessionDetail, recipe: Recipe | undefined, supply: Supply): ServerCommand {
  const { cwd, path, imported } = session
  const command = (session.command ?? []).map((word, index, words) => {
    const own = recipe?.command?.[index]
    if (!word.includes(REDACTED)) return word
    if (own !== undefined) return withVariables(own, supply)
    const label = word === REDACTED ? `the argument after ${words[index - 1]}` : `the secret in ${word}`
    return filledWord(word, { key: `argument:${index}`, kind: 'argument', label }, supply)
  })
  // Not even the names of its variables were recorded.
  const label = 'variables that the server needs, as NAME=value NAME=value'
  const env = recipe
    ? mapValues(recipe.env, supply)
    : variablesFrom(supply({ key: OTHER_VARIABLES, kind: 'variable', label, isOptional: true }) ?? '')
  // A file's PATH would decide which program the confirmed command names.
  return {
    command,
    cwd: cwd && existsSync(cwd) ? cwd : undefined,
    env: { ...(path && !imported && { PATH: path }), ...env },
  }
}

function remoteOf(
  { upstream }: SessionDetail,
  own: RemoteServer | undefined,
  { secretNames, given, isSignedIn }: Credentials,
  supply: Supply,
): RemoteServer {
  const recorded = upstream ?? ''
  const isOwnUrl = own && (recorded.includes(REDACTED) || !own.url.includes(UNKNOWN))
  const url = isOwnUrl
    ? withVariables(own.url, supply)
    : filledWord(recorded, { key: 'url', kind: 'url', label: `the secret in ${recorded}` }, supply)
  const kept = Object.entries(own?.headers ?? {}).filter(([name]) => !(name.toLowerCase() in given))
  const headers = { ...mapValues(Object.fromEntries(kept), supply), ...given }
  const known = Object.keys(headers).map((name) => name.toLowerCase())
  if (/:\/\/[^/]*@/.test(url)) known.push('authorization')
  for (const name of secretNames.filter((each) => !known.includes(each))) {
    const isOptional = name === 'cookie' || (name === 'authorization' && isSignedIn)
    const value = supply({ key: `header:${name}`, kind: 'header', label: `the header ${name}`, isOptional })
    if (value) headers[name] = value
  }
  return { ...own, kind: 'remote', url, headers }
}

export interface Credentials {
  secretNames: string[]
  given: Record<string, string>
  /** Sluice has signed in to the upstream, and can authorize itself. */
  isSignedIn: boolean
}

/** Undefined if the recording does not say which server it was. */
export function recordedServer(
  session: SessionDetail,
  recipes: Recipe[],
  credentials: Credentials,
): RecordedServer | undefined {
  const { command, upstream, imported } = session
  if (!command?.length && !upstream) return undefined
  const recipe = imported ? undefined : recipes.find((each) => fits(each, session))
  const build = (supply: Supply) =>
    command?.length
      ? commandOf(session, recipe, supply)
      : remoteOf(session, recipe?.remote, credentials, supply)
  const target = command?.length ? joinCommand(command) : (upstream ?? '')
  const cwd = command?.length && session.cwd && existsSync(session.cwd) ? session.cwd : null
  const shown: FreshServer = {
    kind: command?.length ? 'command' : 'remote',
    target,
    cwd,
    source: recipe?.source ?? null,
    needsConfirming: imported,
    stamp: createHash('sha256')
      .update(JSON.stringify([target, cwd]))
      .digest('hex')
      .slice(0, 24),
    missing: missingIn(build),
  }
  return { shown, recipe, build }
}
