import type { ReactNode } from 'react'
import { Switch } from '../components/switch.tsx'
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

interface SwitchProps {
  title: string
  note: ReactNode
  on: boolean
  set: (on: boolean) => Promise<void>
}

export function SwitchSetting({ title, note, on, set }: SwitchProps) {
  return (
    <Setting title={title} note={note}>
      <Switch label={title} on={on} onChange={(next) => attempt(set(next))} />
    </Setting>
  )
}
