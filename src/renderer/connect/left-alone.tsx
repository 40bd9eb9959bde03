import type { Skipped } from '../../shared/clients.ts'
import { Banner } from '../components/banner.tsx'

export function LeftAlone({ tone, items }: { tone: 'info' | 'error'; items: Skipped[] }) {
  if (items.length === 0) return null
  return (
    <Banner tone={tone}>
      <strong>{tone === 'error' ? 'Not changed' : 'Left as it is'}</strong>
      <ul className="left-alone">
        {items.map(({ file, server, reason }, index) => (
          <li key={index}>
            <span className="mono" title={file}>
              {server ?? file}
            </span>
            : {reason}
          </li>
        ))}
      </ul>
    </Banner>
  )
}
