import { CircleHelp } from 'lucide-react'
import { Popover } from 'radix-ui'
import { addFilterTerm } from '../view.ts'

const EXAMPLES = {
  timeout: 'A word in a request or response',
  'tool:write_*': 'A tool; * stands for any text',
  'status:error': 'Or ok, pending, held, denied, deferred, cancelled, unanswered',
  'duration:>500ms': 'Slow calls',
  'size:>1mb': 'Large calls',
  'args.path:"/etc/*"': 'The value of an argument',
  'problem:*': 'Calls with a problem, or with the one whose code you give',
  'is:starred': 'Calls that you starred',
  'is:outgoing': 'Calls that a server made to an API or a database',
  'note:retry': 'Text in your note; note:* is any note',
  '-method:ping': 'A minus leaves calls out',
  '(server:files OR server:git*)': 'Either of two',
}

export function SyntaxHelp() {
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
            Every term must match. Other fields: <code>server</code> <code>method</code> <code>name</code>{' '}
            <code>client</code> <code>session</code> <code>requester</code> <code>id</code>{' '}
            <code>parent</code> <code>host</code>. Tab takes a suggestion.
          </p>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}
