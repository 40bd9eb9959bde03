// The app on a store of a million calls, beside one of a hundred thousand.
import { constants, cpSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { connectApi } from '../e2e/support/api.ts'
import { largeStore } from './large-store.ts'
import { inSandbox, median, timed } from './measure.ts'
import { largeBodies, windowFigures } from './scale-window.ts'

const SORTS = ['time', 'server', 'method', 'name', 'status', 'duration', 'size']
const COLUMN_FILTERS = ['status:error', 'tool:read* duration:>10ms -server:git*', 'name:*queue*', 'problem:*']
const PAGE_ROWS = 120

/** The slowest kind of question, each by the median of its variants. */
async function slowest(kinds) {
  const medians = []
  for (const variants of kinds) {
    const times = []
    for (const ask of variants) times.push(await timed(ask))
    medians.push(median(times))
  }
  return Math.max(...medians)
}

async function queryFigures(api, calls) {
  const page = (query, rest) => api.call('calls.page', { query, offset: 'end', limit: PAGE_ROWS, ...rest })
  const loading = await timed(() => page({ sort: 'size' }))
  const { total, rows } = await page({}, { offset: calls / 2 })
  if (total !== calls) throw new Error(`The store has ${total} of ${calls} calls.`)
  const [{ id, session }] = rows
  const thrice = (ask) => [ask, ask, ask]
  const orders = SORTS.flatMap((sort) => [false, true].map((descending) => ({ sort, descending })))
  // What a search finds is remembered, so each is made once.
  const search = (filter, scan) => () => page({ filter }, { scan })
  const figures = {
    loading,
    sort: await slowest(
      orders.map((order) => [0, calls / 2, 'end'].map((offset) => () => page(order, { offset }))),
    ),
    filter: await slowest([
      ...COLUMN_FILTERS.map((filter) => SORTS.map((sort) => () => page({ filter, sort }))),
      SORTS.map((sort) => () => page({ session, sort })),
    ]),
    position: await slowest(orders.map((query) => thrice(() => api.call('calls.position', { query, id })))),
    activity: await slowest([thrice(() => api.call('calls.activity', { query: {}, buckets: 200 }))]),
    rareWord: await slowest([['zeppelin', 'widget-1999', 'queue-123.ts'].map((word) => search(word))]),
    word: await slowest([['timeout', 'upstream', '32603'].map((word) => search(word))]),
    firstRows: await slowest([
      ['jsonrpc', 'result', 'text'].map((word) => search(word, 'step')),
      ['args.path:/queue/*', 'ts', 'time*queue'].map((filter) => search(filter, 'step')),
    ]),
    commonWord: await timed(search('jsonrpc')),
  }
  return { ...figures, scan: await timed(search('args.path:/order/*')) }
}

const onCopyOf = (home, work) =>
  inSandbox(async (box) => {
    cpSync(home, box.home, { recursive: true, mode: constants.COPYFILE_FICLONE })
    // Lets the disk finish with the copy.
    await sleep(2000)
    return work(box)
  })

const figuresOf = (calls) =>
  onCopyOf(largeStore(calls), async (box) => {
    const { url, peer } = await box.ui()
    const queries = await queryFigures(await connectApi(box, url), calls)
    await peer.kill()
    return { ...queries, ...(await windowFigures(box, calls)) }
  })

export async function scale() {
  const small = await figuresOf(100_000)
  const large = await figuresOf(1_000_000)
  const row = (what, figure, atMost, unit = 'ms') => ({
    what: `A million calls: ${what}`,
    value: large[figure],
    unit,
    atMost,
    context: { name: '100,000', value: small[figure] },
  })
  return [
    row('first rows on screen', 'firstScreen', 1000),
    row('ready to sort, after a start', 'loading'),
    row('a page, slowest sort', 'sort', 100),
    row('slowest column filter', 'filter', 100),
    row("a call's position", 'position', 100),
    row('activity', 'activity', 100),
    row('a rare word', 'rareWord', 100),
    row('a word in 4% of calls', 'word', 100),
    row('first rows of a long search', 'firstRows', 100),
    row('counting a word in every call', 'commonWord'),
    row('scanning every argument', 'scan'),
    row('longest task while scrolling', 'longestTask', 50),
    row('the same in processor time', 'longestWork'),
    row("the window's heap", 'heap', 150, 'MB'),
    row('its growth while scrolling', 'heapGrowth', 5, 'MB'),
    ...(await largeBodies()),
  ]
}
