import { Star } from 'lucide-react'
import type { CallRow } from '../../shared/model.ts'
import { IconButton } from '../components/icon-button.tsx'
import { toggleStar } from './annotations.ts'

export function StarButton({ call, tabIndex }: { call: CallRow; tabIndex?: number }) {
  return (
    <IconButton
      action={{ ...toggleStar(call), icon: Star }}
      className="icon-button star"
      data-starred={call.starred || undefined}
      tabIndex={tabIndex}
      // On a row, this neither selects the call nor takes the focus from the table.
      onMouseDown={(event) => {
        event.stopPropagation()
        event.preventDefault()
      }}
    />
  )
}
