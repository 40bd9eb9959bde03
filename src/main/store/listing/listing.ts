// The window's lists of calls, answered from memory. `calls.ts` answers the same in SQL, for the command line
// and while the columns load; a property test holds the two equal.
import type { Activity, CallPage, CallQuery, CheckedInput, ScanProgress } from '../../../shared/api.ts'
import { parseFilter } from '../../../shared/filter/parse.ts'
import { callsById, placeOfPage, type CallSelection } from '../calls.ts'
import type { Database } from '../database.ts'
import { BodyScan } from './body-scan.ts'
import { Columns, grown } from './columns.ts'
import { Order } from './order.ts'
import { bodyTermsOf, countOf, slotsWith, UNDECIDED, verdictsOf, YES, type BodyTerm } from './verdicts.ts'

const LOAD_MS = 6
const SCAN_MS = 45
/** The part of a scan's step that the text index gets first. The rest is for reading calls. */
const LOOKUP_SHARE = 0.85
/** Other terms may leave so small a share of the calls that reading them is quicker than waiting for the index. */
const READABLE_SHARE = 0.05
const REMEMBERED_SCANS = 8
const TOLERATED_DELETIONS = 100_000

/** Good until the next match. */
export interface Matches {
  slots: Uint32Array
  scan: ScanProgress | undefined
}

const listings = new WeakMap<Database, Listing>()

export function listingOf(db: Database): Listing {
  const listing = listings.get(db) ?? new Listing(db)
  listings.set(db, listing)
  return listing
}

/** All but `catchUp` need one transaction around them and a `catchUp` that got to the end. */
export class Listing {
  readonly #db: Database
  /** By term, the last used last. */
  readonly #scans = new Map<string, BodyScan>()
  #columns: Columns
  /** Kept, since getting fresh memory takes longer than filling it. */
  #slots = new Uint32Array(0)

  constructor(db: Database) {
    this.#db = db
    this.#columns = this.#emptyColumns()
  }

  get isLoaded(): boolean {
    return this.#columns.isLoaded
  }

  /** Takes one short step. Gives whether the listing is now up to date. */
  catchUp(ms = LOAD_MS): boolean {
    const { deleted, length } = this.#columns
    if (deleted > Math.max(TOLERATED_DELETIONS, length / 2)) this.#columns = this.#emptyColumns()
    return this.#db.read(() => this.#columns.catchUp(performance.now() + ms))
  }

  /** The calls known to match, after scanning bodies for a while. The call `first` is decided in any case. */
  match(selection: CallSelection, scanMs = SCAN_MS, first?: number): Matches {
    const began = performance.now()
    const filter = parseFilter(selection.filter)
    const columns = this.#columns
    const scans = new Map(bodyTermsOf(filter).map((term) => [term, this.#scanOf(term)]))
    for (const key of [...this.#scans.keys()].slice(0, -Math.max(REMEMBERED_SCANS, scans.size)))
      this.#scans.delete(key)
    const verdictsOn = (term: BodyTerm) => this.#scanOf(term).verdicts.slice()
    const judge = () => verdictsOf({ db: this.#db, columns, verdictsOn }, selection, filter)
    const read = (slot: number) => {
      for (const scan of scans.values()) scan.read(slot)
    }

    let looking = scanMs > 0 ? [...scans.values()] : []
    while (looking.length > 0) {
      looking = looking.filter((scan) => scan.lookUpSome())
      if (performance.now() > began + scanMs * LOOKUP_SHARE) break
    }
    let verdicts = judge()
    let left = scans.size > 0 ? countOf(verdicts, UNDECIDED) : 0
    const isReadable = left <= verdicts.length * READABLE_SHARE
    const oldest = isReadable ? 0 : Math.max(0, ...looking.map((scan) => scan.awaitingIndex))
    if (left > 0 && (first !== undefined || verdicts.includes(UNDECIDED, oldest))) {
      if (first !== undefined) read(columns.slotOf(first))
      const deadline = Math.max(began + scanMs, performance.now() + scanMs * (1 - LOOKUP_SHARE))
      for (let slot = verdicts.length - 1; slot >= oldest && scanMs > 0; slot--) {
        if (verdicts[slot] !== UNDECIDED) continue
        read(slot)
        if (performance.now() > deadline) break
      }
      verdicts = judge()
      left = countOf(verdicts, UNDECIDED)
    }
    this.#slots = grown(this.#slots, verdicts.length)
    return { slots: slotsWith(verdicts, YES, this.#slots), scan: left > 0 ? { left } : undefined }
  }

  position({ slots }: Matches, query: CallQuery, id: number): number | null {
    return this.#positionIn(new Order(this.#columns, query.sort, slots), slots.length, query, id)
  }

  page({ slots, scan }: Matches, input: CheckedInput<'calls.page'>): CallPage {
    const { query } = input
    const total = slots.length
    const order = new Order(this.#columns, query.sort, slots)
    const { offset, count } = placeOfPage(input, total, (id) => this.#positionIn(order, total, query, id))
    const from = query.descending ? total - offset - count : offset
    const ids = Array.from(order.slice(from, from + count), (slot) => this.#columns.id[slot] ?? 0)
    if (query.descending) ids.reverse()
    const rows = new Map(callsById(this.#db, ids).map((row) => [row.id, row]))
    return { total, offset, rows: ids.flatMap((id) => rows.get(id) ?? []), ...(scan && { scan }) }
  }

  activity({ slots }: Matches, { query, buckets }: CheckedInput<'calls.activity'>): Activity | null {
    if (slots.length === 0) return null
    const { start, status, texts } = this.#columns
    const { from, to } = query.range ?? spanOf(start, slots)
    const [calls, errors] = [new Uint32Array(buckets), new Uint32Array(buckets)]
    const scale = buckets / Math.max(1, to - from)
    const error = texts.status.codeOf('error')
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] ?? 0
      const bucket = Math.min(buckets - 1, Math.floor(((start[slot] ?? 0) - from) * scale))
      calls[bucket] = (calls[bucket] ?? 0) + 1
      if (status[slot] === error) errors[bucket] = (errors[bucket] ?? 0) + 1
    }
    return { from, to, calls: [...calls], errors: [...errors] }
  }

  #positionIn(order: Order, total: number, { descending }: CallQuery, id: number): number | null {
    const rank = order.rankOf(this.#columns.slotOf(id))
    return rank !== null && descending ? total - 1 - rank : rank
  }

  #scanOf(term: BodyTerm): BodyScan {
    const key = JSON.stringify(term)
    const scan = this.#scans.get(key) ?? new BodyScan(this.#db, this.#columns, term)
    this.#scans.delete(key)
    this.#scans.set(key, scan)
    return scan
  }

  #emptyColumns(): Columns {
    this.#scans.clear()
    return new Columns(this.#db, (slot, lastFrame) => {
      for (const scan of this.#scans.values()) scan.noteGrowth(slot, lastFrame)
    })
  }
}

function spanOf(start: Float64Array, slots: Uint32Array): { from: number; to: number } {
  let from = Infinity
  let to = -Infinity
  for (let at = 0; at < slots.length; at++) {
    const time = start[slots[at] ?? 0] ?? 0
    if (time < from) from = time
    if (time > to) to = time
  }
  return { from, to }
}
