import type { ReactNode } from 'react'
import { ownerOf } from './inventory.ts'
import { Path } from './path.tsx'
import { useClients } from './state.ts'

export function FileHeading({ file, children }: { file: string; children?: ReactNode }) {
  const owner = useClients(({ inventory }) => ownerOf(file, inventory))
  return (
    <div className="line file-heading">
      {owner && <strong>{owner}</strong>}
      <Path path={file} />
      {children}
    </div>
  )
}
