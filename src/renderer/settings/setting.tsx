import type { ReactNode } from 'react'
import { Segmented } from '../components/segmented.tsx'
import { attempt } from '../state/toast.ts'

export function Setting({ title, note, children }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <div className="setting">
      <div className="grow">
        <div className="setting-title">{title}</div>
        {note && <div className="soft">{note}</div>}
      </div>
      {children}
    </div>
  )
}

const SWITCH = [
  { value: 'off', label: 'Off' },
  { value: 'on', label: 'On' },
] as const

interface SwitchProps {
  title: string
  note: ReactNode
  on: boolean
  set: (on: boolean) => Promise<void>
}

export function SwitchSetting({ title, note, on, set }: SwitchProps) {
  return (
    <Setting title={title} note={note}>
      <Segmented
        label={title}
        options={SWITCH}
        value={on ? 'on' : 'off'}
        onChange={(value) => attempt(set(value === 'on'))}
      />
    </Setting>
  )
}
