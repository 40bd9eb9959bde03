import type { ReactNode } from 'react'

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
