import type { Skipped } from '../../shared/clients.ts'
import { Banner } from '../components/banner.tsx'
import { ownerOf } from './inventory.ts'
import { useClients } from './state.ts'

interface Props {
  tone: 'info' | 'warning' | 'error'
  title: string
  items: Skipped[]
}

/** What there is to say of some files or servers, each named as the user knows it. */
export function Remarks({ tone, title, items }: Props) {
  const inventory = useClients((state) => state.inventory)
  if (items.length === 0) return null
  const subjectOf = (file: string, server: string | null) => {
    const owner = ownerOf(file, inventory)
    if (server !== null) return `${server} in ${owner ?? file}`
    return owner ? `${owner}'s config` : file
  }
  return (
    <Banner tone={tone}>
      <strong>{title}</strong>
      <ul className="remarks">
        {items.map(({ file, server, reason }, index) => (
          <li key={index}>
            <span className="soft" title={file}>
              {subjectOf(file, server)}:
            </span>{' '}
            {reason}
          </li>
        ))}
      </ul>
    </Banner>
  )
}
