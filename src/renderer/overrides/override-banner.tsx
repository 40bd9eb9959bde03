import { Reply } from 'lucide-react'
import { plural } from '../../shared/format.ts'
import { isActive } from '../../shared/overrides.ts'
import { Banner } from '../components/banner.tsx'
import { showScreen } from '../state/navigation.ts'
import { useSessions } from '../state/sessions.ts'
import { stopOverrides } from './actions.ts'
import './overrides.css'
import { KIND_LABELS, useOverrides } from './state.ts'

/** A forgotten override changes real work, so this cannot be dismissed. */
export function OverrideBanner() {
  const overrides = useOverrides((state) => state.overrides)
  const sessions = useSessions((state) => state.sessions)
  const active = overrides.filter((each) => isActive(each) && !sessions?.get(each.session ?? '')?.ending)
  if (active.length === 0) return null
  const summary = active.map(({ kind, filter }) => `${KIND_LABELS[kind]} on ${filter}`).join(' · ')
  const controls = (
    <>
      <button type="button" className="button" onClick={() => showScreen('mocks')}>
        Show
      </button>
      <button type="button" className="button" onClick={stopOverrides.run}>
        Turn off
      </button>
    </>
  )
  return (
    <Banner tone="warning" icon={Reply} control={controls}>
      <p className="clipped" title={summary}>
        <strong>
          {plural(active.length, 'override')} {active.length === 1 ? 'is' : 'are'} on.
        </strong>{' '}
        {summary}
      </p>
    </Banner>
  )
}
