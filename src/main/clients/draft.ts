// Works out one file's new text, and checks it. Writes nothing.
import { isDeepStrictEqual } from 'node:util'
import type { Change, FileEdit, Skipped } from '../../shared/clients.ts'
import { causeOf, digest, entriesIn, keyOf, type Config, type Content } from './config.ts'
import { callOf, extraFlags, gatewayCallOf, unwrapped, wrapped, type Entry, type Launcher } from './entry.ts'
import { withEntry, withoutEntry, type Addition } from './gateway-entry.ts'
import { hunksOf } from './hunks.ts'
import { fileWarnings, serverOf } from './inventory.ts'
import type { WrappedFile } from './records.ts'
import type { EntryChange } from './text/tree.ts'

export interface Draft {
  edit: Omit<FileEdit, 'hunks'>
  /** Slow for a large file, and needed only for a preview. */
  hunks(): FileEdit['hunks']
  /** Undefined if the file is to be made. */
  original: Buffer | undefined
  /** Undefined if the file is to go. */
  text: string | undefined
  keys: string[]
  /** As it should be once the text is written. */
  record: WrappedFile
}

export interface Request {
  action: Change['action']
  /** All if absent. */
  keys?: string[]
  launcher: Launcher
  saved: WrappedFile['entries']
  /** The gateway's entry, if the file is to get it. */
  addition?: Addition
}

function changeOf(entry: Entry, { launcher, saved }: Request): EntryChange {
  const [call, undo] = [callOf(entry), saved[keyOf(entry)]]
  const value = call ? unwrapped(entry, call, undo?.original) : wrapped(entry, launcher)
  return { path: entry.path, value, undo: call && undo }
}

function warningsFor(config: Config, entries: Entry[], { action, launcher, addition }: Request): string[] {
  const ofEntries = entries.flatMap((entry) => {
    if (gatewayCallOf(entry))
      return `"${entry.name}" is removed. If you turned servers off because they were behind it, turn them on again.`
    const call = callOf(entry)
    if (!call)
      return serverOf(config, entry, launcher).kind === 'remote'
        ? `If "${entry.name}" needs you to sign in, Sluice will ask in your browser: the client's sign-in does not carry over.`
        : []
    const flags = extraFlags(call)
    return flags.length > 0 ? `"${entry.name}" loses ${flags.join(', ')}.` : []
  })
  const overwrites = config.source.clients.includes('claude-desktop')
    ? ['Claude Desktop may overwrite this file while it runs. Quit it first.']
    : []
  return [
    ...(action === 'wrap' ? fileWarnings(config) : []),
    ...overwrites,
    ...ofEntries,
    ...(addition?.remarks ?? []),
  ]
}

function draftOf(
  config: Config,
  { bytes, text: before, format, isMissing }: Content,
  chosen: Entry[],
  request: Request,
): Draft {
  const { path, clients } = config.source
  const timeOf = (entry: Entry) => request.saved[keyOf(entry)]?.wrappedAt ?? 0
  const ordered =
    request.action === 'wrap' ? chosen : chosen.toReversed().toSorted((a, b) => timeOf(b) - timeOf(a))
  const removed = ordered.filter((entry) => gatewayCallOf(entry))
  const changes = new Map(
    ordered.filter((entry) => !removed.includes(entry)).map((entry) => [entry, changeOf(entry, request)]),
  )
  const { text: changed, texts } = format.change(before, [...changes.values()])
  const [entries, wrappedAt] = [{ ...request.saved }, Date.now()]
  const wasMade = removed.some((entry) => entries[keyOf(entry)]?.madeFile)
  let text = changed
  for (const entry of removed) {
    text = withoutEntry(format, text, entry, entries[keyOf(entry)])
    delete entries[keyOf(entry)]
  }
  const added = request.addition ? [request.addition.entry] : []
  for (const entry of added) {
    const edited = withEntry(format, text, entry)
    text = edited.text
    entries[keyOf(entry)] = { wrappedAt, original: {}, ...edited.texts, madeFile: isMissing }
  }

  const results = new Map(entriesIn(format.read(text), config.source).map((entry) => [keyOf(entry), entry]))
  for (const entry of config.entries.filter((each) => !removed.includes(each))) {
    const [key, change] = [keyOf(entry), changes.get(entry)]
    if (!results.has(key) || (!change && !isDeepStrictEqual(results.get(key)?.value, entry.value)))
      throw new Error('the edit would have changed another entry')
    const edited = change && texts.get(change)
    if (!edited) continue
    if (request.action === 'wrap') entries[key] = { wrappedAt, original: entry.value, ...edited }
    else delete entries[key]
  }
  const values = [...config.entries, ...results.values()].map(({ value }) => value)
  const edit = {
    file: path,
    servers: [...chosen, ...added].map(({ name }) => name),
    stamp: digest(config.source.isBusy ? JSON.stringify(config.entries) : bytes),
    warnings: warningsFor(config, chosen, request),
  }
  const hunks = () => hunksOf(before, text, values)
  return {
    edit,
    hunks,
    original: isMissing ? undefined : bytes,
    text: wasMade && text === '' ? undefined : text,
    keys: [...chosen, ...added].map(keyOf),
    record: { path, clients, entries },
  }
}

/** An entry that is already as asked is neither changed nor skipped. */
export function draftFile(
  config: Config,
  content: Content | undefined,
  request: Request,
): { draft?: Draft; skipped: Skipped[] } {
  const file = config.source.path
  const skipped: Skipped[] = []
  const skip = (server: string | null, reason: string) => void skipped.push({ file, server, reason })
  if (config.problem) skip(null, config.problem.message)
  else if (request.keys?.some((key) => !config.entries.some((entry) => keyOf(entry) === key)))
    skip(null, 'A chosen server is no longer in the file.')

  const chosen = config.entries.filter((entry) => {
    const { key, name, wrapped: isWrapped, obstacle } = serverOf(config, entry, request.launcher)
    if (request.keys?.includes(key) === false || isWrapped === (request.action === 'wrap')) return false
    if (obstacle) skip(name, obstacle)
    return !obstacle
  })
  try {
    return {
      draft:
        content && (chosen.length > 0 || request.addition)
          ? draftOf(config, content, chosen, request)
          : undefined,
      skipped,
    }
  } catch (error) {
    skip(null, `It was left as it is: ${causeOf(error)}.`)
    return { skipped }
  }
}
