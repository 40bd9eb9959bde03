import { useState } from 'react'
import type { ShownHold } from '../../shared/holds.ts'
import { rpc } from '../api/connection.ts'
import { attempt } from '../state/toast.ts'

/** A hold whose secrets can be shown. Key its component by the hold. */
export function useRevealed(masked: ShownHold) {
  const [revealed, setRevealed] = useState<ShownHold>()
  const toggle = () =>
    revealed
      ? setRevealed(undefined)
      : attempt(rpc.call('holds.get', { id: masked.id, reveal: true }).then(setRevealed))
  return {
    shown: revealed ?? masked,
    onMaskClick: masked.secrets > 0 && !revealed ? toggle : null,
    button: { count: masked.secrets, revealed: revealed !== undefined, onToggle: toggle },
  }
}
