import type { Command } from 'commander'
import { CALL_KINDS, type CallDifference, type CatalogueDifference } from '../../shared/diff/api.ts'
import { MOST_CHANGES, type JsonChange } from '../../shared/diff/json.ts'
import { CATALOGUE_START } from '../../shared/catalogue.ts'
import { parsePath } from '../../shared/diff/paths.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { formatDuration, plural } from '../../shared/format.ts'
import { compareCatalogues, noCatalogue, offeredByFile, offeredIn, type Offered } from '../diff/catalogues.ts'
import { compareSessions, noCalls, type StoredRun } from '../diff/sessions.ts'
import { catalogueTextOf } from './catalogue-file.ts'
import type { KnownSecrets } from '../share/known-secrets.ts'
import { secretsAround } from './known-secrets.ts'
import { openRecording } from './open-recording.ts'
import { examples, jsonOption } from './options.ts'
import { paint, plain, print, printJson, tell } from './output.ts'

interface Flags {
  ignore?: string[]
  catalogue?: boolean
  json?: boolean
}

const SHOWN_CHANGES = 20
const COLOURS = { added: 'green', missing: 'red', removed: 'red', changed: 'yellow', slower: 'dim' } as const

/** A side that cannot be read is wrong usage, so that exit code 1 always means a difference. */
async function open(given: string): Promise<StoredRun | { offered: Offered }> {
  try {
    const text = catalogueTextOf(given)
    const offered = offeredByFile(text)
    if (offered) return { offered }
    if (CATALOGUE_START.test(text)) throw noCatalogue(given, text)
    const { store, session } = await openRecording(given, { lastMayBeReplay: true })
    return store.use((db) => ({ db, session }))
  } catch (error) {
    throw new UserError(plain(messageOf(error)), 'usage')
  }
}

function changeLines(changes: JsonChange[]): string[] {
  const lines = changes.slice(0, SHOWN_CHANGES).map(({ path, kind, before, after, isSecret }) => {
    const values = kind === 'changed' ? `${before} → ${after}` : `${kind} ${before ?? after}`
    return `    ${plain(path)}: ${isSecret ? 'a different secret' : plain(values)}`
  })
  const more = changes.length - SHOWN_CHANGES
  return more > 0 ? [...lines, paint(`    and ${more} more, which --json lists`, 'dim')] : lines
}

const label = (kind: keyof typeof COLOURS) => paint(kind.padEnd(8), COLOURS[kind])

function callLines({ kind, method, name, summary, before, after, changes }: CallDifference): string[] {
  const times = [before, after].map((call) => formatDuration(call?.durationMs ?? 0))
  return [
    label(kind) + plain([method, name, summary.slice(0, 80)].filter(Boolean).join(' ')),
    ...(kind === 'slower' ? [`    ${times.join(' → ')}`] : changeLines(changes)),
  ]
}

async function diffSessions(
  before: StoredRun,
  after: StoredRun,
  { ignore = [], json }: Flags,
  known: KnownSecrets,
) {
  const counts = noCalls()
  for (const step of compareSessions(before, after, ignore, MOST_CHANGES, known.masked)) {
    if (step === 'same') counts.same++
    else if (step) {
      counts[step.kind]++
      const [name, summary] = [
        step.name && known.masked(step.name),
        known.masked(known.completed(step.summary)),
      ]
      const shown = { ...step, name, summary }
      await (json ? printJson([shown]) : print(callLines(shown)))
    }
  }
  const found = CALL_KINDS.filter((kind) => counts[kind] > 0).map((kind) => `${counts[kind]} ${kind}`)
  const same = `${plural(counts.same, 'call')} the same`
  if (!json)
    await print(found.length > 0 ? ['', `${found.join(', ')}, ${same}.`] : [`No differences: ${same}.`])
  return counts.changed + counts.missing + counts.added > 0
}

const entryLines = ({ kind, section, name, view }: CatalogueDifference): string[] => [
  label(kind) + plain(name === null ? section : `${section} ${name}`),
  ...(kind === 'changed' ? changeLines(view.changes) : []),
]

async function diffCatalogues(
  before: Offered,
  after: Offered,
  { ignore = [], json }: Flags,
  known: KnownSecrets,
) {
  const { differences, compared, skipped } = compareCatalogues(before, after, ignore, known.masked)
  if (compared.length === 0)
    throw new UserError(
      'There is nothing to compare: no part of a catalogue is known on both sides.',
      'usage',
    )
  if (skipped.length > 0) tell(`not compared, since only one side has them: ${skipped.join(', ')}.`)
  const verdict = differences.length > 0 ? `\n${plural(differences.length, 'difference')}` : 'No differences'
  await (json
    ? printJson(
        differences.map(({ view, ...rest }) => ({
          ...rest,
          changes: view.changes.map(({ line: _line, ...change }) => change),
        })),
      )
    : print([...differences.flatMap(entryLines), `${verdict}. Compared: ${compared.join(', ')}.`]))
  return differences.length > 0
}

async function run(first: string, second: string, flags: Flags): Promise<void> {
  try {
    flags.ignore?.forEach(parsePath)
  } catch (error) {
    throw new UserError(plain(messageOf(error)), 'usage')
  }
  const [a, b] = [await open(first), await open(second)]
  const offeredBy = (side: typeof a) => ('offered' in side ? side.offered : offeredIn(side))
  const known = await secretsAround([a, b].flatMap((side) => ('offered' in side ? [] : side)))
  const differs =
    flags.catalogue || 'offered' in a || 'offered' in b
      ? await diffCatalogues(offeredBy(a), offeredBy(b), flags, known)
      : await diffSessions(a, b, flags, known)
  if (differs) process.exitCode = 1
}

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('compare two sessions, recordings or catalogues')
    .argument('<before>', 'a session, a recording, or a catalogue from "scan --format json"')
    .argument('<after>', 'the same')
    .option(
      '--ignore <path>',
      'a path that may differ, as in "**.timestamp"; may be repeated',
      (path: string, earlier: string[] | undefined) => [...(earlier ?? []), path],
    )
    .option('--catalogue', "compare what two sessions' servers offered, not their calls")
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'sluice diff 3f2a last',
        `sluice diff good.sluice last --ignore 'result.content[*].text.updatedAt'`,
        'sluice diff v1.json v2.json',
      ) +
        '\n\nThe exit code is 1 if something is changed, added or missing, and 2 if a side cannot be read.' +
        '\nA call that is only slower is listed, and does not count.',
    )
    .action(run)
}
