import { Hand, X } from 'lucide-react'
import { Popover } from 'radix-ui'
import { plural } from '../../shared/format.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { useRequest } from '../components/use-request.ts'
import { SHORTCUTS } from '../state/actions.ts'
import { Breakpoints } from './breakpoints.tsx'
import './intercept.css'
import { updateIntercept, useIntercept } from './state.ts'

const ASK_OPTIONS = [
  { value: 'off', label: 'Never' },
  { value: 'writes', label: 'Unless read-only' },
  { value: 'all', label: 'Every call' },
] as const

const ASK_NOTES = {
  off: 'Only your policies hold tool calls.',
  writes:
    'A call waits for you unless its server marks the tool read-only. This stays on when Sluice closes.',
  all: 'Every tool call waits for you. This stays on when Sluice closes.',
}

function Asking() {
  const { ask, except } = useIntercept()
  const { error, send } = useRequest()
  const excepted = Object.entries(except).flatMap(([server, tools]) =>
    tools.map((tool) => ({ server, tool })),
  )
  const askAgain = (server: string, tool: string) =>
    send(
      updateIntercept({
        except: { ...except, [server]: except[server]?.filter((each) => each !== tool) ?? [] },
      }),
    )
  return (
    <section className="blocks">
      <div className="line">
        <h3 className="grow">Ask before a tool runs</h3>
        <Segmented
          label="Ask before a tool runs"
          options={ASK_OPTIONS}
          value={ask}
          onChange={(chosen) => send(updateIntercept({ ask: chosen }))}
        />
      </div>
      <p className="soft">{ASK_NOTES[ask]}</p>
      {excepted.length > 0 && (
        <ul className="card" aria-label="Always allowed">
          {excepted.map(({ server, tool }) => (
            <li key={`${server} ${tool}`} className="line">
              <span className="clipped strong">{tool}</span>
              <span className="clipped grow soft">{server}</span>
              <span className="tag">always allowed</span>
              <IconButton
                action={{ label: `Ask about ${tool} again`, icon: X, run: () => askAgain(server, tool) }}
              />
            </li>
          ))}
        </ul>
      )}
      <Refusal error={error} />
    </section>
  )
}

export function InterceptButton() {
  const { ask, breakpoints, isOpen } = useIntercept()
  const enabled = breakpoints.filter((breakpoint) => breakpoint.enabled).length
  const summary = [
    { off: '', writes: 'writes', all: 'all tools' }[ask],
    enabled > 0 && plural(enabled, 'breakpoint'),
  ]
    .filter(Boolean)
    .join(', ')
  return (
    <Popover.Root open={isOpen} onOpenChange={(open) => useIntercept.setState({ isOpen: open })}>
      <Popover.Trigger
        className="button intercept-button"
        data-on={summary !== '' || undefined}
        title={`Stop calls before they run (${SHORTCUTS.intercept.key})`}
      >
        <Hand />
        {summary ? `Intercepting ${summary}` : 'Intercept'}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup intercept"
          aria-label="Intercept"
          align="end"
          sideOffset={6}
          collisionPadding={8}
        >
          <Asking />
          <Breakpoints />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}
