// The little that Sluice has to understand of a statement's text.
import type { MysqlResponse } from '../../../shared/outgoing/mysql.ts'
import { codeOf, statementsOf, type Token } from '../sql-tokens.ts'

export const placeholdersIn = (sql: string): number =>
  codeOf(sql, 'mysql').filter(({ kind }) => kind === 'parameter').length

/** A procedure's columns are not known until it runs. */
export const isCall = (sql: string): boolean => codeOf(sql, 'mysql')[0]?.text === 'call'

export function databaseChosenBy(sql: string): string | undefined {
  const [, quoted, bare] = /^\s*use(?:\s*`((?:[^`]|``){1,256})`|\s+([^\s;`]+))/i.exec(sql) ?? []
  return quoted?.replaceAll('``', '`') ?? bare
}

const OF_SESSION =
  /^(?:use|set|begin|start transaction|commit|rollback|savepoint|release savepoint|xa (?!recover)\w+)\b/
const BEYOND_SESSION =
  /\b(?:global|persist|persist_only|password|default role|resource group|statement|atomic)\b/
/** Any function but these may be the user's own, and write. */
const UNKNOWN_FUNCTION = /\b(?!(?:concat|concat_ws|replace|if|ifnull|coalesce|select)\b)\w+ \(/

/** What follows may be the statements of its body. */
const HAS_BODY =
  /^(?:\w+ : |begin (?!work$)|(?:if|case|for|loop|repeat|while|declare)\b)|^(?:create|alter|\/ \*) .{0,200}\b(?:procedure|function|trigger|event|package)\b/
const MAY_MATTER = /\b(?:use|set|begin|start|commit|rollback|savepoint|xa)\b/i
const ENDS = /^(?:commit|rollback)\b(?!.* to )/
const DEADLOCK = '1213'

const outlineOf = ({ kind, text }: Token) => (kind === 'word' || kind === 'mark' ? text : 'x')

const onlyShapesSession = (outline: string) =>
  OF_SESSION.test(outline) && !BEYOND_SESSION.test(outline) && !UNKNOWN_FUNCTION.test(outline)

/**
 * What a real server must run when an entry answers: the statements that only set up the connection, or begin or end
 * a transaction. `isWhole` says that the call is nothing else.
 */
export function sharedOf(
  sql: string,
  { results = [], error }: MysqlResponse,
): { isWhole: boolean; statements: string[] } {
  const all = (MAY_MATTER.test(sql) ? statementsOf(sql, 'mysql') : []).map(({ text, tokens }) => ({
    text,
    outline: tokens.map(outlineOf).join(' '),
  }))
  const done = error ? results.filter(({ isUnfinished }) => !isUnfinished).length : all.length
  // A procedure gives any number of results, which hides where an error came.
  const body = all.findIndex(
    ({ outline }) => HAS_BODY.test(outline) || (error && outline.startsWith('call ')),
  )
  const statements = all
    .slice(0, body === -1 ? done : Math.min(done, body))
    .flatMap(({ text, outline }) => (onlyShapesSession(outline) ? text : []))
  // These errors undo the transaction. Left open, it would be committed by the next BEGIN.
  if (error && (error.code === DEADLOCK || ENDS.test(all[done]?.outline ?? ''))) statements.push('ROLLBACK')
  return { isWhole: !error && all.length > 0 && statements.length === all.length, statements }
}
