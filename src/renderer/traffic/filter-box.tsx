import { CircleAlert, CircleHelp, Search } from 'lucide-react'
import { Popover } from 'radix-ui'
import type { KeyboardEvent } from 'react'
import type { FilterError } from '../../shared/filter/parse.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Keys } from '../components/keys.tsx'
import { SHORTCUTS } from '../state/actions.ts'
import { clearFilter, FILTER_ID, focusOn, TABLE_ID } from './actions.ts'
import { addFilterTerm, setFilter, typeFilter, useView } from './view.ts'

const EXAMPLES = {
  timeout: 'A word in a request or response',
  'tool:write_*': 'A tool; * stands for any text',
  'status:error': 'Or ok, pending, held, denied, cancelled, unanswered',
  'duration:>500ms': 'Slow calls',
  'size:>1mb': 'Large calls',
  'args.path:"/etc/*"': 'The value of an argument',
  '-method:ping': 'A minus leaves calls out',
  '(server:files OR server:git*)': 'Either of two',
}

function SyntaxHelp() {
  return (
    <Popover.Root>
      <Popover.Trigger className="icon-button" aria-label="Filter syntax" title="Filter syntax">
        <CircleHelp />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup filter-help"
          aria-label="Filter syntax"
          align="end"
          sideOffset={6}
          collisionPadding={8}
        >
          {Object.entries(EXAMPLES).map(([term, meaning]) => (
            <Popover.Close key={term} className="menu-item" onClick={() => addFilterTerm(term)}>
              <span className="mono">{term}</span>
              <span className="soft">{meaning}</span>
            </Popover.Close>
          ))}
          <p className="soft">
            Every term must match. Other fields: <code>name</code> <code>client</code> <code>session</code>{' '}
            <code>requester</code> <code>id</code>
          </p>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}

function Problem({ text, error }: { text: string; error: FilterError }) {
  const [culprit = ''] = text.slice(error.position).split(/\s/)
  return (
    <div id="filter-problem" className="popup filter-problem" data-tone="error" role="alert">
      <CircleAlert />
      <div>
        <div className="mono">
          {text.slice(Math.max(0, error.position - 40), error.position)}
          <mark>{culprit.slice(0, 60) || '…'}</mark>
        </div>
        {error.message}
      </div>
    </div>
  )
}

export function FilterBox() {
  const text = useView((view) => view.filterText)
  const error = useView((view) => view.filterError)

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing || !['Escape', 'Enter', 'ArrowDown'].includes(event.key)) return
    event.preventDefault()
    if (event.key === 'Escape' && text !== '') setFilter('')
    else focusOn(TABLE_ID)
  }

  return (
    <div className="field filter-box" role="search" data-invalid={error ? true : undefined}>
      <Search />
      <input
        id={FILTER_ID}
        aria-label="Filter calls"
        aria-invalid={error !== null}
        aria-describedby={error ? 'filter-problem' : undefined}
        placeholder="Filter by text, or tool:write_*  status:error  duration:>500ms"
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => typeFilter(event.target.value)}
        onKeyDown={onKeyDown}
      />
      {text === '' ? <Keys keys={SHORTCUTS.filter.key} /> : <IconButton action={clearFilter} />}
      <SyntaxHelp />
      {error && <Problem text={text} error={error} />}
    </div>
  )
}
