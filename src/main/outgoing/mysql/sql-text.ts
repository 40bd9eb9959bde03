// The little that Sluice has to understand of a statement's text.
import { codeOf, type Token } from '../sql-tokens.ts'

export const placeholdersIn = (sql: string): number =>
  codeOf(sql, 'mysql').filter(({ kind }) => kind === 'parameter').length

/** A procedure's columns are not known until it runs. */
export const isCall = (sql: string): boolean => codeOf(sql, 'mysql')[0]?.text === 'call'

export function databaseChosenBy(sql: string): string | undefined {
  const [, quoted, bare] = /^\s*use(?:\s*`((?:[^`]|``){1,256})`|\s+([^\s;`]+))/i.exec(sql) ?? []
  return quoted?.replaceAll('``', '`') ?? bare
}

const OF_SESSION = /^(?:use|set|begin|start transaction|commit|rollback|savepoint|release savepoint)\b/
const BEYOND_SESSION =
  /\b(?:global|persist|persist_only|password|default role|resource group|statement|atomic)\b/
/** Any function but these may be the user's own, and write. */
const UNKNOWN_FUNCTION = /\b(?!(?:concat|concat_ws|replace|if|ifnull|coalesce|select)\b)\w+ \(/

const outlineOf = ({ kind, text }: Token) => (kind === 'word' || kind === 'mark' ? text : 'x')

/** Whether it only sets up its connection, or begins or ends a transaction. */
export function onlyShapesSession(sql: string): boolean {
  const outline = codeOf(sql, 'mysql').map(outlineOf).join(' ')
  return outline
    .replace(/ ;$/, '')
    .split(' ; ')
    .every((each) => OF_SESSION.test(each) && !BEYOND_SESSION.test(each) && !UNKNOWN_FUNCTION.test(each))
}
