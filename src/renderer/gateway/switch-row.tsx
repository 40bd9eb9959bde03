import { useId, type ReactNode } from 'react'
import { Switch } from '../components/switch.tsx'

interface Props {
  name: string
  label: string
  on: boolean
  isLocked?: boolean
  /** Why it cannot be turned on. */
  obstacle?: string | null
  /** Beside the name. */
  end?: ReactNode
  onChange: (on: boolean) => void
  children?: ReactNode
}

export function SwitchRow({ name, label, on, isLocked, obstacle, end, onChange, children }: Props) {
  const reason = useId()
  return (
    <li className="switch-row" aria-label={name}>
      <Switch
        label={label}
        on={on}
        disabled={isLocked || (Boolean(obstacle) && !on)}
        describedBy={obstacle ? reason : undefined}
        onChange={onChange}
      />
      <div className="line">
        <span className="clipped grow strong" title={name}>
          {name}
        </span>
        {end}
      </div>
      {children}
      {obstacle && (
        <p id={reason} className="small soft">
          {obstacle}
        </p>
      )}
    </li>
  )
}
