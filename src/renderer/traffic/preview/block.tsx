import type { ReactNode } from 'react'
import { CopyButton } from '../../components/copy-button.tsx'
import { Masked } from '../../components/secrets.tsx'

interface Props {
  kind: string
  note?: string
  control?: ReactNode
  copy?: string
  children?: ReactNode
}

/** One part of a result, under a line that says what it is. */
export function Block({ kind, note = '', control, copy, children }: Props) {
  return (
    <div className="card block">
      <header>
        <span className="soft">{kind.slice(0, 60)}</span>
        <span className="grow clipped faint">
          <Masked text={note.slice(0, 500)} />
        </span>
        {control}
        {copy !== undefined && <CopyButton label={`Copy the ${kind.toLowerCase()}`} text={copy} />}
      </header>
      {children && <div className="block-body">{children}</div>}
    </div>
  )
}
