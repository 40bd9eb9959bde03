import { FileWarning } from 'lucide-react'
import { lazy, Suspense, useEffect, useState } from 'react'
import type { MockCheck, MockDraft, OutgoingMockCheck } from '../../shared/mocks.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { ConfirmDelete } from '../components/confirm-delete.tsx'
import { SaveButton, ConflictBanner, ConflictDialog } from '../components/file-editing.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Loading, Placeholder } from '../components/placeholder.tsx'
import { ProblemList } from '../components/problem-list.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import type { Place } from '../components/yaml-editor.tsx'
import { attempt } from '../state/toast.ts'
import { fileActions, showDialog } from './actions.ts'
import { CallList } from './call-list.tsx'
import { Command } from './commands.tsx'
import { EntryList } from './entry-list.tsx'
import { ServeDialog } from './serve-dialog.tsx'
import { deleteMock, mockTitle, save, setText, useMocks, type OpenMock } from './state.ts'

const YamlEditor = lazy(() => import('../components/yaml-editor.tsx'))

const TYPING_PAUSE_MS = 250
const NO_PROBLEMS: MockCheck['problems'] = []
const VIEWS = [
  { value: 'entries', label: 'Entries' },
  { value: 'yaml', label: 'YAML' },
] as const

function useCheck({ saved: { file }, text, isUnsaved }: OpenMock) {
  const [check, setCheck] = useState<(MockCheck | OutgoingMockCheck) & { draft: MockDraft }>()
  useEffect(() => {
    let wanted = true
    const draft = { file, text: isUnsaved ? text : undefined }
    const run = () =>
      attempt(rpc.call('mocks.check', draft).then((found) => wanted && setCheck({ ...found, draft })))
    const timer = setTimeout(run, isUnsaved ? TYPING_PAUSE_MS : 0)
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [file, text, isUnsaved])
  return check
}

function HowToRun({ file, tcp }: { file: string; tcp: string[] }) {
  return (
    <div className="mock-running">
      <span className="soft">Run against it</span>
      <Command args={['test', file]} />
      {tcp.length > 0 && <p className="small faint">It listens as it did when recorded: {tcp.join(', ')}</p>}
    </div>
  )
}

function Content({ mock }: { mock: OpenMock }) {
  const view = useMocks((state) => state.view)
  const check = useCheck(mock)
  const [place, setPlace] = useState<Place>()
  const edit = (at: Place | undefined) => {
    setPlace(at)
    useMocks.setState({ view: 'yaml' })
  }
  if (!check && view === 'entries') return <Loading />
  const problems = check?.problems ?? NO_PROBLEMS
  const editEntry = (line: number) => edit({ line, column: 5 })
  return (
    <>
      {check?.kind === 'outgoing' && view === 'entries' && check.entries && (
        <HowToRun file={mock.saved.file} tcp={check.tcp} />
      )}
      {view === 'yaml' ? (
        <Suspense fallback={<Loading />}>
          <YamlEditor
            label="Mock"
            text={mock.text}
            problems={problems}
            place={place}
            onChange={(text) => setText(mock, text)}
          />
        </Suspense>
      ) : check?.entries && check.kind === 'mcp' ? (
        <EntryList entries={check.entries} generates={check.generates} onOpen={editEntry} />
      ) : check?.entries && check.kind === 'outgoing' ? (
        <CallList draft={check.draft} calls={check.entries} onEdit={editEntry} />
      ) : (
        <Placeholder icon={FileWarning} title="This mock has errors">
          <p>It cannot be used until they are fixed.</p>
          <button type="button" className="button primary" onClick={() => edit(problems[0])}>
            Edit the YAML
          </button>
        </Placeholder>
      )}
      <ProblemList problems={problems} onChoose={edit} />
    </>
  )
}

export function MockPane({ mock }: { mock: OpenMock }) {
  const { view, refusal, dialog } = useMocks()
  const { saved, isUnsaved, isInConflict } = mock
  const actions = fileActions(mock)
  return (
    <section className="stack" aria-label="Mock">
      <div className="bar mock-bar">
        <h2 className="clipped">{mockTitle(saved.name)}</h2>
        <Segmented
          label="View"
          options={VIEWS}
          value={view}
          onChange={(chosen) => useMocks.setState({ view: chosen })}
        />
        <span className="clipped grow small faint" title={saved.file}>
          {saved.file}
        </span>
        {isUnsaved && <IconButton action={actions.discard} />}
        <IconButton action={actions.remove} />
        {saved.kind === 'mcp' && <ActionButton action={actions.serve} />}
        <SaveButton action={actions.save} isUnsaved={isUnsaved} />
      </div>
      {isInConflict && <ConflictBanner onCompare={() => showDialog('conflict')} />}
      <Refusal error={refusal} />
      <Content mock={mock} />
      {dialog === 'serve' && <ServeDialog mock={mock} />}
      {dialog === 'conflict' && (
        <ConflictDialog
          onDisk={saved.text}
          text={mock.text}
          cause="Another editor may have saved it, or it was recorded again."
          onDiscard={actions.discard.run}
          onOverwrite={() => void save(mock, saved.stamp)}
          onClose={() => showDialog(null)}
        />
      )}
      {dialog === 'delete' && (
        <ConfirmDelete what="mock" onDelete={() => deleteMock(mock)} onClose={() => showDialog(null)}>
          <span className="mono">{saved.file}</span> will be deleted for good.{' '}
          {saved.kind === 'mcp'
            ? 'Clients that are set up to run it will fail to start it.'
            : 'Tests that run against it will fail.'}
        </ConfirmDelete>
      )}
    </section>
  )
}
