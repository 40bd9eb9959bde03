// The part of the API about servers. It runs in the store's worker, and lets other work in between its steps.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Handlers } from '../../shared/api.ts'
import type { ServerRow, ToolUsage } from '../../shared/servers.ts'
import { masked } from '../catalogue/masked.ts'
import { Survey } from '../catalogue/survey.ts'
import type { Tally } from '../catalogue/tally.ts'
import type { TokenThread } from '../catalogue/token-thread.ts'
import type { ResultCount } from '../catalogue/tokens.ts'
import { Usage } from '../catalogue/usage.ts'
import type { Database } from '../store/database.ts'
import { answerBytes } from '../store/listings.ts'
import type { Store } from '../store/store.ts'
import type { MethodOf } from './api-worker.ts'

/** After this long the caller gets what there is so far. */
const ANSWER_MS = 300

function resultsOf({ samples, answered }: Tally, known: Map<number, ResultCount>): ToolUsage['results'] {
  const counts = samples.flatMap((call) => known.get(call) ?? [])
  if (counts.length === 0) return null
  return {
    count: answered,
    counted: counts.length,
    mean: counts.reduce((sum, { tokens }) => sum + tokens, 0) / counts.length,
    isScaled: counts.some(({ isScaled }) => isScaled),
    hasMedia: counts.some(({ hasMedia }) => hasMedia),
  }
}

export function serverHandlers(
  home: string,
  store: Store,
  tokens: Pick<TokenThread, 'count'>,
): Handlers<MethodOf<'servers'>> {
  const open = (db: Database) => ({
    db,
    survey: new Survey(db, home),
    usage: new Usage(db),
    results: new Map<number, ResultCount>(),
  })
  let opened: ReturnType<typeof open> | undefined
  const withCaches = <Result>(work: (current: ReturnType<typeof open>) => Result) =>
    store.use((db) => work(opened?.db === db ? opened : (opened = open(db))))

  return {
    async 'servers.list'() {
      const rows: ServerRow[] = []
      for (const row of withCaches(({ survey }) => survey.rows())) {
        rows.push(row)
        await nextTurn()
      }
      return rows
    },
    'servers.get'({ server, source, reveal }) {
      const detail = withCaches(({ survey }) => survey.detail(server, source))
      return reveal ? detail : masked(detail)
    },
    async 'servers.cost'({ server, source }) {
      const { catalogue } = withCaches(({ survey }) => survey.detail(server, source))
      const counting = (catalogue.tools?.items ?? []).map(async ({ name, definition }) => ({
        name,
        ...(await tokens.count({ kind: 'definition', content: definition })),
      }))
      const [instructions, tools] = await Promise.all([
        tokens.count({ kind: 'text', content: catalogue.instructions ?? '' }),
        Promise.all(counting),
      ])
      return { instructions, tools }
    },
    async 'servers.usage'({ server }) {
      const deadline = performance.now() + ANSWER_MS
      let isCounting = false
      while ((isCounting = withCaches(({ usage }) => usage.step(server))) && performance.now() < deadline)
        await nextTurn()
      const { tools, results } = withCaches((current) => ({
        ...current,
        tools: current.usage.toolsOf(server),
      }))
      for (const call of tools.flatMap(({ tally }) => tally.samples).filter((id) => !results.has(id))) {
        if ((isCounting ||= performance.now() > deadline)) break
        const content = store.use((db) => answerBytes(db, call)) ?? ''
        results.set(call, await tokens.count({ kind: 'answer', content }))
      }
      return {
        isCounting,
        tools: tools.map(({ name, tally, open: unfinished }) => {
          const [medianMs = null, p95Ms = null] = tally.percentiles(0.5, 0.95)
          const calls = tally.calls + unfinished
          return { name, calls, errors: tally.errors, medianMs, p95Ms, results: resultsOf(tally, results) }
        }),
      }
    },
    'servers.latency': ({ server, tool }) =>
      withCaches(({ usage }) => usage.toolsOf(server).find(({ name }) => name === tool)?.tally.recent ?? []),
    'servers.accept'({ server, source, stamps }) {
      withCaches(({ survey }) => survey.accept(server, source, stamps))
      return null
    },
  }
}
