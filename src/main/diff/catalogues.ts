// Compares what two servers offer, as sessions saw it or as `scan` wrote it down.
import { keyInScan, LIST_KINDS, type Change, type Listing, type ListKind } from '../../shared/catalogue.ts'
import type { CatalogueDiff, Section } from '../../shared/diff/api.ts'
import type { Mask } from '../../shared/diff/json.ts'
import { viewOfDiff } from '../../shared/diff/view.ts'
import { UserError } from '../../shared/errors.ts'
import { isObject, textAt, tryParse } from '../../shared/json-text.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { compareItems } from '../catalogue/compare.ts'
import { itemsIn } from '../protocol/lists.ts'
import { latestIntroduction, latestListing } from '../store/listings.ts'
import { storedSession } from '../store/sessions.ts'
import { faultInJson } from '../system/json-file.ts'
import { onEqualTerms } from './calls.ts'
import type { StoredRun } from './sessions.ts'

/** What is not known is absent. The instructions and the capabilities are JSON texts. */
export type Offered = Partial<
  Record<ListKind, Pick<Listing, 'items' | 'isComplete'>> & Record<Exclude<Section, ListKind>, string>
>

export function offeredIn({ db, session }: StoredRun): Offered {
  const keys = [storedSession(db, session).key]
  const { seen, instructions, capabilities } = latestIntroduction(db, keys)
  const offered: Offered = seen
    ? { instructions: JSON.stringify(instructions ?? ''), capabilities: capabilities ?? '{}' }
    : {}
  for (const kind of LIST_KINDS) offered[kind] = latestListing(db, keys, kind) ?? undefined
  return offered
}

export const noCatalogue = (file: string, text: string): UserError =>
  new UserError(`${file} is no catalogue: ${faultInJson(text) ?? 'it has no list of "tools"'}.`, 'usage')

/** Undefined unless the text is a catalogue. */
export function offeredByFile(text: string): Offered | undefined {
  const file = tryParse(text)
  if (!isObject(file) || !Array.isArray(file.tools)) return undefined
  const offered: Offered = {
    instructions: file.instructions === null ? '""' : textAt(text, ['instructions']),
    capabilities: textAt(text, ['capabilities']),
  }
  for (const kind of LIST_KINDS) {
    const list = textAt(text, [keyInScan(kind)])
    if (list?.startsWith('['))
      offered[kind] = { items: itemsIn(`{"result":{"${kind}":${list}}}`, kind), isComplete: true }
  }
  return offered
}

type Candidate = Omit<Change, 'name'> & { name: string | null }

function candidates(before: Offered[Section], after: Offered[Section]): Candidate[] {
  if (typeof before === 'string' && typeof after === 'string')
    return [{ name: null, kind: 'changed', before, after }]
  if (typeof before !== 'object' || typeof after !== 'object') return []
  // What an unfinished list lacks may have been on its next page.
  return compareItems(before.items, after.items, after.isComplete).filter(
    ({ kind }) => kind !== 'added' || before.isComplete,
  )
}

/** Paths start at the section, as in `tools.search.description`. */
export function compareCatalogues(
  before: Offered,
  after: Offered,
  ignore: readonly string[],
  mask?: Mask,
): CatalogueDiff {
  const diff: CatalogueDiff = { differences: [], compared: [], skipped: [] }
  for (const section of [...LIST_KINDS, 'instructions', 'capabilities'] as const) {
    const known = [before[section], after[section]].filter((side) => side !== undefined).length
    if (known > 0) diff[known === 2 ? 'compared' : 'skipped'].push(section)
    for (const { name, kind, ...texts } of candidates(before[section], after[section])) {
      const placed = (text: string | null) =>
        `{"${section}":${name === null ? text : text === null ? '{}' : `{${JSON.stringify(name)}:${text}}`}}`
      const view = viewOfDiff(
        ...onEqualTerms(placed(texts.before), placed(texts.after)),
        [...LIST_KINDS.map((list) => `${list}.*._meta`), ...ignore],
        false,
        mask,
      )
      if (view.changes.length > 0)
        diff.differences.push({ section, name: name && maskSecrets(name), kind, view })
    }
  }
  return diff
}
