import type { Action } from '../state/actions.ts'
import { Keys } from './keys.tsx'

export function ActionLabel({ action }: { action: Action }) {
  return (
    <>
      <action.icon />
      <span className="clipped grow">{action.label}</span>
      {action.key && <Keys keys={action.key} />}
    </>
  )
}
