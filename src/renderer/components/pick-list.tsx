import { Fragment, useEffect, useId, type KeyboardEvent, type ReactNode } from 'react'
import { clamp } from '../../shared/clamp.ts'
import { stepFor } from './list-keys.ts'
import './pick-list.css'

const PAGE_ROWS = 10

interface Props<T> {
  label: string
  items: readonly T[]
  selected: T | undefined
  keyOf: (item: T) => string
  /** A heading stands above each run of items that share it. */
  headingOf: (item: T) => string
  onSelect: (item: T) => void
  children: (item: T) => ReactNode
}

/** A short list beside the details of its selected item. */
export function PickList<T>({ label, items, selected, keyOf, headingOf, onSelect, children }: Props<T>) {
  const prefix = useId()
  const idOf = (item: T) => prefix + encodeURIComponent(keyOf(item))
  const activeId = selected && idOf(selected)
  const headings = items.map(headingOf)

  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: 'nearest' })
  }, [activeId])

  const onKeyDown = (event: KeyboardEvent) => {
    const step = stepFor(event.key, PAGE_ROWS)
    if (step === undefined) return
    event.preventDefault()
    const next = items[clamp(items.findIndex((item) => item === selected) + step, 0, items.length - 1)]
    if (next) onSelect(next)
  }

  return (
    <div
      className="scroller pick-list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={activeId || undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {items.map((item, index) => (
        <Fragment key={keyOf(item)}>
          {headings[index] !== (headings[index - 1] ?? '') && (
            <div className="caption" role="presentation">
              {headings[index]}
            </div>
          )}
          <div id={idOf(item)} role="option" aria-selected={item === selected} onClick={() => onSelect(item)}>
            {children(item)}
          </div>
        </Fragment>
      ))}
    </div>
  )
}
