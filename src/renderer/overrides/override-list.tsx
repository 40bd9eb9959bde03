import { Trash2 } from 'lucide-react'
import { plural } from '../../shared/format.ts'
import { isActive, type ShownOverride } from '../../shared/overrides.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Switch } from '../components/switch.tsx'
import { useSession } from '../state/sessions.ts'
import { addOverride } from './actions.ts'
import './overrides.css'
import { deleteOverride, KIND_LABELS, switchOverrides, useOverrides } from './state.ts'

function Row({ override }: { override: ShownOverride }) {
  const { id, filter, kind, detail, hits, times, session, arguments: only } = override
  const hasEnded = Boolean(useSession(session)?.ending)
  const title = `${KIND_LABELS[kind]} on ${filter}`
  const facts = [
    times === null ? plural(hits, 'hit') : `${hits} of ${plural(times, 'hit')}`,
    session !== null && (hasEnded ? 'its session has ended' : 'one session'),
    only && `only ${only.summary || 'its arguments'}`,
  ]
    .filter(Boolean)
    .join(' · ')
  return (
    <li>
      <Switch label={title} on={isActive(override)} onChange={(on) => switchOverrides([id], on)} />
      <div className="grow">
        <p className="mono override-filter">{filter}</p>
        <p className="clipped soft" title={detail}>
          <strong>{KIND_LABELS[kind]}</strong> {detail}
        </p>
        <p className="clipped faint" title={facts}>
          {facts}
        </p>
      </div>
      <IconButton action={{ label: `Delete ${title}`, icon: Trash2, run: () => deleteOverride(id) }} />
    </li>
  )
}

export function OverrideList() {
  const overrides = useOverrides((state) => state.overrides)
  return (
    <section className="stack overrides" aria-label="Overrides">
      <div className="bar">
        <h2 className="grow">Overrides</h2>
        <IconButton action={addOverride} />
      </div>
      {overrides.length === 0 ? (
        <p className="soft">
          Answer, delay or fail live calls while Sluice runs. Add one here, or from a call's menu in Traffic.
        </p>
      ) : (
        <ul>
          {overrides.map((override) => (
            <Row key={override.id} override={override} />
          ))}
        </ul>
      )}
    </section>
  )
}
