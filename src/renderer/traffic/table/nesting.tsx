import { createContext, use, useMemo, type CSSProperties, type ReactNode } from 'react'
import type { CallRow } from '../../../shared/model.ts'
import { useView } from '../view.ts'
import { branchesOf, isBranch, type Branches } from './branches.ts'
import { Direction, originOf } from './direction.tsx'
import './nesting.css'

const BranchesContext = createContext<ReadonlyMap<number, Branches> | null>(null)

export function BranchesProvider({ calls, children }: { calls: CallRow[]; children: ReactNode }) {
  const { sort, descending } = useView((view) => view.query)
  // Null spares ordinary rows a render at each step of scrolling.
  const branches = useMemo(
    () => (sort === 'time' && calls.some(isBranch) ? branchesOf(calls, descending) : null),
    [calls, sort, descending],
  )
  return <BranchesContext value={branches}>{children}</BranchesContext>
}

function Lines({ call, lanes, lines }: Branches & { call: CallRow }) {
  const lit = useView(({ selected }) => (selected && isBranch(selected) ? selected.parent?.id : selected?.id))
  const meaning = isBranch(call) ? { role: 'img', 'aria-label': originOf(call), title: originOf(call) } : {}
  return (
    <span
      className="branches"
      data-indented={isBranch(call) ? '' : undefined}
      style={{ '--lanes': lanes } as CSSProperties}
      {...meaning}
    >
      {lines.map(({ parent, lane, role, up, down }) => (
        <i
          key={parent}
          data-role={role}
          data-uncertain={(role === 'child' && call.parent?.basis === 'uncertain') || undefined}
          data-up={up || undefined}
          data-down={down || undefined}
          data-lit={parent === lit || undefined}
          style={{ '--lane': lane } as CSSProperties}
        />
      ))}
    </span>
  )
}

/** What goes before a row's method: who asked, and for which other call. */
export function Nesting({ call }: { call: CallRow }) {
  const branches = use(BranchesContext)?.get(call.id)
  return (
    <>
      {branches && <Lines call={call} {...branches} />}
      {!(branches && isBranch(call)) && <Direction call={call} />}
    </>
  )
}
