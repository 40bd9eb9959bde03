import type { Action } from '../state/actions.ts'
import { keyLabel } from './keys.tsx'

export function ActionButton({ action, look = '' }: { action: Action; look?: 'primary' | 'quiet' | '' }) {
  return (
    <button type="button" className={`button ${look}`} onClick={action.run}>
      <action.icon />
      {action.label}
    </button>
  )
}

/** Shows the first word of the label, which a narrow bar may hide. */
export function ShortButton({ action: { label, shortLabel, icon: Icon, key, run } }: { action: Action }) {
  return (
    <button
      type="button"
      className="button quiet"
      aria-label={label}
      title={key ? `${label} (${keyLabel(key)})` : label}
      onClick={run}
    >
      <Icon />
      <span data-spare>{shortLabel ?? label.split(' ')[0]}</span>
    </button>
  )
}
