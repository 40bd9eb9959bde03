import { Ban, Check, CheckCheck, MessageSquare, Pencil, Reply, ShieldCheck, ShieldX } from 'lucide-react'
import type { Input } from '../../shared/api.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { MenuButton } from '../components/menu-button.tsx'
import type { Action } from '../state/actions.ts'
import { useHolds, type HoldForm } from './state.ts'
import { useArmed } from './use-armed.ts'

interface Props {
  hold: ShownHold
  isBusy: boolean
  onDecide: (decision: Input<'holds.decide'>['decision']) => void
}

/** An action, and those that go further. */
type Choice = [Action, ...Action[]]

function choicesFor({ hold, onDecide }: Props): Choice[] {
  const open = (kind: HoldForm) => () => useHolds.setState({ form: { kind, hold } })
  const allow = (scope: 'once' | 'session' | 'always') => () => onDecide({ verdict: 'allow', scope })
  const deny = () => onDecide({ verdict: 'deny' })
  const edit: Choice = [{ label: 'Edit…', icon: Pencil, run: open('edit') }]
  if (hold.kind === 'breakpoint')
    return [
      [{ label: 'Drop', icon: Ban, run: deny }],
      [{ label: 'Answer…', icon: Reply, run: open('answer') }],
      edit,
      [{ label: 'Forward', icon: Check, run: allow('once') }],
    ]
  const alwaysDeny = {
    label: 'Always deny this tool…',
    icon: ShieldX,
    destructive: true,
    run: open('always-deny'),
  }
  const lasting = [
    { label: 'Allow this tool for the session', icon: CheckCheck, run: allow('session') },
    { label: 'Always allow this tool', icon: ShieldCheck, run: allow('always') },
  ]
  return [
    [
      { label: 'Deny', icon: Ban, run: deny },
      { label: 'Deny with a reason…', icon: MessageSquare, run: open('deny') },
      ...(hold.method === 'tools/call' ? [alwaysDeny] : []),
    ],
    // A payment is for the call as it was priced, and for that call alone.
    ...(hold.price === null ? [edit] : []),
    [{ label: 'Allow once', icon: Check, run: allow('once') }, ...(hold.price === null ? lasting : [])],
  ]
}

export function Decisions(props: Props) {
  const { armed, guard } = useArmed()
  const choices = choicesFor(props)
  const isResting = !armed || props.isBusy
  return (
    <div className="button-row decisions" {...guard}>
      {choices.map(([main, ...more], index) => {
        const look = index === choices.length - 1 ? 'button primary' : 'button'
        return (
          <div key={main.label} className="joined">
            <button
              type="button"
              className={look}
              aria-disabled={isResting}
              onClick={() => isResting || main.run()}
            >
              <main.icon />
              {main.label}
            </button>
            {more.length > 0 && (
              <MenuButton
                className={look}
                aria-label={`More ways to ${index === 0 ? 'deny' : 'allow'}`}
                aria-disabled={isResting}
                actions={more}
              />
            )}
          </div>
        )
      })}
    </div>
  )
}
