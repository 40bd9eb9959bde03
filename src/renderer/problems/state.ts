import { useEffect } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { messageOf } from '../../shared/errors.ts'
import type { Finding } from '../../shared/findings.ts'
import type { Problem } from '../../shared/problems.ts'
import { coalesce } from '../api/coalesce.ts'
import { isConnected, onBatch, onEpoch, rpc } from '../api/connection.ts'
import { sleep } from '../api/sleep.ts'
import { useRemote } from '../api/use-remote.ts'

const SHORTEST_REST_MS = 400
const LONGEST_REST_MS = 3000
/** What is pressing also changes with time alone. */
const IDLE_MS = 60_000

interface Problems {
  /** Null until the first answer. */
  problems: Problem[] | null
  pressing: Finding[]
  error: string | undefined
  /** A `problemKey`. */
  selected: string | null
  search: string
  /** The `findingKey`s that the user has waved away. */
  dismissed: string[]
  /** The user has folded the banner below the table. */
  staysFolded: boolean
}

export const useProblems = create<Problems>()(
  persist(
    (): Problems => ({
      problems: null,
      pressing: [],
      error: undefined,
      selected: null,
      search: '',
      dismissed: [],
      staysFolded: false,
    }),
    { name: 'sluice.problems', partialize: ({ dismissed }) => ({ dismissed }) },
  ),
)

export const problemKey = ({ server, code }: Pick<Problem, 'server' | 'code'>): string => `${code} ${server}`
export const findingKey = ({ session, code, subject }: Finding): string => `${session} ${code} ${subject}`

export const needsAttention = ({ isCurrent, severity }: Problem): boolean => isCurrent && severity !== 'note'

/** Rests after each answer, and longer after a slow one, so that a flood of traffic costs the store little. */
export const loadProblems = coalesce(async () => {
  const start = performance.now()
  try {
    useProblems.setState({ ...(await rpc.call('problems.overview', {})), error: undefined })
  } catch (error) {
    if (isConnected()) useProblems.setState({ error: messageOf(error) })
  }
  const rest = Math.min(LONGEST_REST_MS, SHORTEST_REST_MS + 5 * (performance.now() - start))
  await sleep(rest)
})

export function syncProblems(): void {
  onEpoch(loadProblems)
  onBatch(loadProblems)
  setInterval(loadProblems, IDLE_MS)
}

/** Findings that are kept up to date at the pace of the overview. Memoise `load`. */
export function useFindings(load: () => Promise<Finding[]>) {
  const remote = useRemote(load, () => false)
  const { reload } = remote
  useEffect(() => {
    // An overview may have come while the first answer was on its way.
    reload()
    return useProblems.subscribe((now, before) => {
      if (now.problems !== before.problems) reload()
    })
  }, [reload])
  return remote
}

export function shownProblems({ problems, search }: Problems): Problem[] {
  const words = search.toLowerCase().split(/\s+/)
  return (problems ?? []).filter(({ title, server, code, severity, message, subjects }) => {
    const text = [title, server, code, severity, message, subjects].join(' ').toLowerCase()
    return words.every((word) => text.includes(word))
  })
}
