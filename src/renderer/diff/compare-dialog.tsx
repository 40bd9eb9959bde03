import { ArrowLeftRight, ArrowRight, X } from 'lucide-react'
import { useState } from 'react'
import type { CatalogueSource } from '../../shared/diff/api.ts'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Modal } from '../components/modal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { sessionTitle, useSession } from '../state/sessions.ts'
import { CallDiff } from './call-diff.tsx'
import { CatalogueDiff } from './catalogue-diff.tsx'
import { FilePicker } from './file-picker.tsx'
import { IgnoredPaths } from './ignored-paths.tsx'
import { CallPicker, SessionPicker, whenOf } from './pickers.tsx'
import { SessionDiff } from './session-diff.tsx'
import { compare, useComparison, type Comparison } from './state.ts'

type Chosen = Extract<Comparison, { before: unknown }>

const SUBJECTS = [
  { value: 'calls', label: 'Calls' },
  { value: 'catalogue', label: 'Catalogue' },
]

const close = () => compare(null)
const swapped = <Open extends Chosen>(open: Open): Open => ({
  ...open,
  before: open.after,
  after: open.before,
})

function SideName({ side }: { side: CatalogueSource }) {
  const session = useSession(typeof side === 'string' ? side : null)
  if (!session) return <span className="clipped">{typeof side === 'string' ? 'Deleted' : side.name}</span>
  return (
    <>
      <span className="clipped">{sessionTitle(session)}</span>
      <span className="faint">{whenOf(session)}</span>
    </>
  )
}

function Compared({ open }: { open: Chosen }) {
  const [subject, setSubject] = useState('calls')
  const title = `Compare ${open.kind}`
  return (
    <Modal title={title} bare onDismiss={close}>
      <div className="stack diff-dialog">
        <div className="bar">
          <strong aria-hidden>{title}</strong>
          {open.kind === 'sessions' && (
            <Segmented label="What to compare" options={SUBJECTS} value={subject} onChange={setSubject} />
          )}
          {open.kind !== 'calls' && (
            <span className="line soft">
              <SideName side={open.before} /> <ArrowRight /> <SideName side={open.after} />
            </span>
          )}
          <span className="grow" />
          <IconButton
            action={{ label: 'Swap the sides', icon: ArrowLeftRight, run: () => compare(swapped(open)) }}
          />
          <IconButton action={{ label: 'Close the comparison', icon: X, run: close }} />
        </div>
        <div className="fill">
          <ErrorBoundary key={JSON.stringify(open.before)}>
            {open.kind === 'calls' ? (
              <CallDiff before={open.before} after={open.after} />
            ) : open.kind === 'sessions' && subject === 'calls' ? (
              <SessionDiff before={open.before} after={open.after} />
            ) : (
              <CatalogueDiff before={open.before} after={open.after} />
            )}
          </ErrorBoundary>
        </div>
        <IgnoredPaths />
      </div>
    </Modal>
  )
}

export function CompareDialog() {
  const { open } = useComparison()
  if (!open) return null
  if (open.kind === 'pick a call') return <CallPicker call={open.call} />
  if (open.kind === 'pick a session') return <SessionPicker session={open.session} />
  if (open.kind === 'pick files') return <FilePicker />
  return <Compared open={open} />
}
