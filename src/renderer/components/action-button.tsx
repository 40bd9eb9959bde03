import type { Action } from '../state/actions.ts'

export function ActionButton({ action, look = '' }: { action: Action; look?: 'primary' | 'quiet' | '' }) {
  return (
    <button type="button" className={`button ${look}`} onClick={action.run}>
      <action.icon />
      {action.label}
    </button>
  )
}
