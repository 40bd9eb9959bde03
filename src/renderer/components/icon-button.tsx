import type { ComponentProps } from 'react'
import type { Action } from '../state/actions.ts'
import { keyLabel } from './keys.tsx'

export function IconButton({ action, ...rest }: { action: Action } & ComponentProps<'button'>) {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={action.label}
      title={action.key ? `${action.label} (${keyLabel(action.key)})` : action.label}
      onClick={action.run}
      {...rest}
    >
      <action.icon />
    </button>
  )
}
