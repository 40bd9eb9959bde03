import { CircleAlert, Search } from 'lucide-react'
import { useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent } from 'react'
import { flushSync } from 'react-dom'
import { complete, spotAt, type Completion } from '../../shared/filter/complete.ts'
import { culpritEnd, type FilterError } from '../../shared/filter/parse.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Keys } from '../components/keys.tsx'
import { SHORTCUTS } from '../state/actions.ts'
import { clearFilter, FILTER_ID, focusOn, TABLE_ID } from './actions.ts'
import './filter/filter.css'
import { SavedFilters } from './filter/saved-filters.tsx'
import { SyntaxHelp } from './filter/syntax-help.tsx'
import { useCompletions } from './filter/use-completions.ts'
import { setFilter, typeFilter, useView } from './view.ts'

const LIST_ID = 'filter-suggestions'
const PROBLEM_ID = 'filter-problem'
const optionId = (index: number) => `${LIST_ID}-${index}`

/** An input cannot style a part of its text, so an unseen copy lies over it and carries the line. */
function Underline({ text, error }: { text: string; error: FilterError }) {
  const copy = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const input = document.getElementById(FILTER_ID)
    const follow = () => copy.current?.style.setProperty('translate', `${-(input?.scrollLeft ?? 0)}px`)
    follow()
    input?.addEventListener('scroll', follow)
    return () => input?.removeEventListener('scroll', follow)
  })
  return (
    <div ref={copy} className="filter-underline" aria-hidden>
      {text.slice(0, error.position)}
      <mark>{text.slice(error.position, culpritEnd(text, error)) || '\u00a0'.repeat(3)}</mark>
    </div>
  )
}

interface ListProps {
  completions: Completion[]
  active: number
  onChoose: (completion: Completion) => void
}

function Suggestions({ completions, active, onChoose }: ListProps) {
  useEffect(() => {
    document.getElementById(optionId(active))?.scrollIntoView({ block: 'nearest' })
  }, [active])
  return (
    <div
      id={LIST_ID}
      className="popup filter-suggestions"
      role="listbox"
      aria-label="Suggestions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {completions.map((completion, index) => (
        <div
          key={index}
          id={optionId(index)}
          className="menu-item"
          role="option"
          aria-selected={index === active}
          data-selected={index === active}
          onClick={() => onChoose(completion)}
        >
          <span className="clipped mono">{completion.term}</span>{' '}
          <span className="clipped grow soft">{completion.hint}</span>
          {index === Math.max(0, active) && <kbd aria-hidden>Tab</kbd>}
        </div>
      ))}
    </div>
  )
}

export function FilterBox() {
  const text = useView((view) => view.filterText)
  const lastError = useView((view) => view.filterError)
  const input = useRef<HTMLInputElement>(null)
  /** Where suggestions are wanted, if they are. */
  const [caret, setCaret] = useState<number | null>(null)
  const [chosen, setChosen] = useState(-1)
  const completions = useCompletions(text, caret)
  const isOpen = completions.length > 0
  const active = Math.min(chosen, completions.length - 1)
  // A term that can still be completed is no mistake yet.
  const error = isOpen ? null : lastError

  const suggestAt = (position: number | null) => {
    setCaret(position)
    setChosen(-1)
  }

  const choose = ({ term }: Completion) => {
    const next = complete(text, spotAt(text, caret ?? text.length), term)
    flushSync(() => {
      setFilter(next.text)
      suggestAt(next.isWhole ? null : next.caret)
    })
    input.current?.setSelectionRange(next.caret, next.caret)
  }

  /** No suggestion is chosen until an arrow says so, and so Enter always means what was typed. */
  const commandFor = ({ key, ctrlKey, shiftKey }: KeyboardEvent): (() => void) | undefined => {
    const offered = completions[key === 'Tab' && !shiftKey ? Math.max(0, active) : active]
    if (key === ' ' && ctrlKey) return () => suggestAt(input.current?.selectionStart ?? null)
    if (offered && (key === 'Enter' || (key === 'Tab' && !shiftKey))) return () => choose(offered)
    if (isOpen && key === 'ArrowDown') return () => setChosen((active + 1) % completions.length)
    if (isOpen && key === 'ArrowUp') return () => setChosen(active > 0 ? active - 1 : completions.length - 1)
    if (isOpen && key === 'Escape') return () => suggestAt(null)
    if (key === 'Escape' && text !== '')
      return () => {
        suggestAt(null)
        setFilter('')
      }
    if (!['Escape', 'Enter', 'ArrowDown'].includes(key)) return undefined
    return () => {
      suggestAt(null)
      setFilter(text)
      if (key !== 'Enter' || !useView.getState().filterError) focusOn(TABLE_ID)
    }
  }

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(event.key)) suggestAt(null)
    const command = commandFor(event)
    if (command) event.preventDefault()
    command?.()
  }

  return (
    <div className="field filter-box" role="search" data-invalid={error ? true : undefined}>
      <Search />
      <div className="filter-input">
        <input
          ref={input}
          id={FILTER_ID}
          role="combobox"
          aria-label="Filter calls"
          aria-autocomplete="list"
          aria-expanded={isOpen}
          aria-controls={isOpen ? LIST_ID : undefined}
          aria-activedescendant={active >= 0 ? optionId(active) : undefined}
          aria-invalid={error !== null}
          aria-describedby={error ? PROBLEM_ID : undefined}
          placeholder="Filter by text, or tool:write_*  status:error  duration:>500ms"
          autoComplete="off"
          spellCheck={false}
          value={text}
          onChange={({ target: { value, selectionStart } }) => {
            typeFilter(value)
            // Between terms the list would only cover the rows that were just found.
            suggestAt(/\S$/.test(value.slice(0, selectionStart ?? 0)) ? selectionStart : null)
          }}
          onClick={() => suggestAt(text === '' ? 0 : null)}
          onBlur={() => suggestAt(null)}
          onKeyDown={onKeyDown}
        />
        {error && <Underline text={text} error={error} />}
      </div>
      {text === '' ? <Keys keys={SHORTCUTS.filter.key} /> : <IconButton action={clearFilter} />}
      <SavedFilters />
      <SyntaxHelp />
      {isOpen && <Suggestions completions={completions} active={active} onChoose={choose} />}
      {error && (
        <div id={PROBLEM_ID} className="popup filter-problem" role="alert">
          <CircleAlert />
          {error.message}
        </div>
      )}
    </div>
  )
}
