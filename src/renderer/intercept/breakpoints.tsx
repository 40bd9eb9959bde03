import { X } from 'lucide-react'
import { useState, type SyntheticEvent } from 'react'
import { parseFilter } from '../../shared/filter/parse.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { useRequest } from '../components/use-request.ts'
import { addBreakpoint, updateIntercept, useIntercept, type Breakpoint } from './state.ts'

const SIDES = [
  { value: 'request', label: 'Request' },
  { value: 'response', label: 'Response' },
] as const

export function Breakpoints() {
  const breakpoints = useIntercept((intercept) => intercept.breakpoints)
  const [filter, setFilter] = useState('')
  const [on, setOn] = useState<Breakpoint['on']>('request')
  const { error, send } = useRequest()

  const add = async () => {
    parseFilter(filter)
    await addBreakpoint(filter.trim(), on)
    setFilter('')
  }
  const onSubmit = (event: SyntheticEvent) => {
    event.preventDefault()
    send(add())
  }
  const replace = (index: number, ...by: Breakpoint[]) =>
    send(updateIntercept({ breakpoints: breakpoints.toSpliced(index, 1, ...by) }))

  return (
    <section className="blocks">
      <h3>Breakpoints</h3>
      <p className="soft">Pause the messages that match a filter. They let go when Sluice closes.</p>
      {breakpoints.length > 0 && (
        <ul className="card" aria-label="Breakpoints">
          {breakpoints.map((breakpoint, index) => (
            <li key={breakpoint.on + breakpoint.filter} className="line">
              <label className="line grow" title={breakpoint.filter}>
                <input
                  type="checkbox"
                  checked={breakpoint.enabled}
                  onChange={() => replace(index, { ...breakpoint, enabled: !breakpoint.enabled })}
                />
                <span className="clipped mono">{breakpoint.filter}</span>
              </label>
              <span className="tag">{breakpoint.on}</span>
              <IconButton
                action={{ label: `Remove ${breakpoint.filter}`, icon: X, run: () => replace(index) }}
              />
            </li>
          ))}
        </ul>
      )}
      <form className="line" onSubmit={onSubmit}>
        <label className="field grow">
          <input
            aria-label="Breakpoint filter"
            placeholder="tool:write_*"
            autoComplete="off"
            spellCheck={false}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        </label>
        <Segmented label="Pause at" options={SIDES} value={on} onChange={setOn} />
        <button type="submit" className="button" disabled={filter.trim() === ''}>
          Add
        </button>
      </form>
      <Refusal error={error} />
    </section>
  )
}
