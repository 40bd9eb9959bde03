import './switch.css'

interface Props {
  label: string
  /** `partly` is for a switch that stands for several. It counts as off, so a click turns on the rest. */
  on: boolean | 'partly'
  disabled?: boolean
  describedBy?: string
  onChange: (on: boolean) => void
}

export function Switch({ label, on, disabled, describedBy, onChange }: Props) {
  return (
    <button
      type="button"
      className="switch"
      role="switch"
      aria-label={label}
      aria-checked={on === true}
      aria-describedby={describedBy}
      data-partly={on === 'partly' || undefined}
      disabled={disabled}
      onClick={() => onChange(on !== true)}
    />
  )
}
