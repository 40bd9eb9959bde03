import { Cable, Drama, FileText } from 'lucide-react'
import { useEffect } from 'react'
import type { MockFile } from '../../shared/mocks.ts'
import { coalesce } from '../api/coalesce.ts'
import { ActionButton } from '../components/action-button.tsx'
import { MenuButton } from '../components/menu-button.tsx'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { ListScreen } from '../components/screen.tsx'
import { connectClient } from '../connect/actions.ts'
import { OverrideList } from '../overrides/override-list.tsx'
import { useSessions } from '../state/sessions.ts'
import { recordCalls, sourceActions } from './actions.ts'
import { RecordDialog } from './commands.tsx'
import { MockPane } from './mock-pane.tsx'
import './mocks.css'
import { chooseMock, mockTitle, openMock, refreshMocks, useMocks } from './state.ts'

/** Any editor may change the files. */
const REFRESH_MS = 2000
const refresh = coalesce(refreshMocks)
const HEADINGS = { mcp: 'MCP servers', outgoing: 'Outgoing calls' }

/** The nearest folder of `file` that tells it from its namesakes, if it has any. */
function folderApart(file: string, namesakes: MockFile[]): string | undefined {
  const upwards = (path: string) => path.split(/[\\/]/).toReversed()
  const others = namesakes.map((other) => upwards(other.file))
  return upwards(file).find((part, level) => others.some((other) => other[level] !== part))
}

function FileLine({ file: { kind, name, file }, among }: { file: MockFile; among: MockFile[] }) {
  const folder = folderApart(
    file,
    among.filter((other) => other.kind === kind && other.name === name),
  )
  const isUnsaved = useMocks(({ unsaved }) => unsaved[file] !== undefined)
  return (
    <div className="line" data-tone="warning" title={file}>
      {kind === 'mcp' ? <FileText className="soft" /> : <Cable className="soft" />}
      <span className="clipped grow">{mockTitle(name)}</span>
      {folder && <span className="mock-folder clipped small faint">{folder}</span>}
      {isUnsaved && <span className="small toned">unsaved</span>}
    </div>
  )
}

export function MocksScreen() {
  const mocks = useMocks()
  const { files, file: chosen, error, dialog } = mocks
  const mock = openMock(mocks)
  const sources = sourceActions(useSessions(({ sessions }) => sessions))

  useEffect(() => {
    refresh()
    const timer = setInterval(refresh, REFRESH_MS)
    return () => clearInterval(timer)
  }, [])

  return (
    <ListScreen
      title="Mocks"

      controls={<MenuButton actions={[...sources, recordCalls]}>New</MenuButton>}
      list={
        <>
          {files?.length ? (
            <PickList
              label="Mocks"
              items={files}
              selected={files.find(({ file }) => file === chosen)}
              keyOf={({ file }) => file}
              headingOf={({ kind }) => HEADINGS[kind]}
              onSelect={({ file }) => chooseMock(file)}
            >
              {(file) => <FileLine file={file} among={files} />}
            </PickList>
          ) : (
            <div className="fill" />
          )}
          <OverrideList />
        </>
      }
    >
      {files?.length === 0 ? (
        <Placeholder icon={Drama} title="No mocks yet">
          <p>
            A mock stands in for a server, with the answers that it once gave. Use one to work offline, to
            test a client, or to try an error that is hard to cause.
            {sources.length === 0 && ' It is made from a recorded session.'}
          </p>
          <div className="button-row">
            {sources.length > 0 ? (
              <MenuButton className="button primary" actions={sources}>
                Make a mock
              </MenuButton>
            ) : (
              <ActionButton look="primary" action={connectClient} />
            )}
            <ActionButton action={{ ...recordCalls, label: "Mock a program's outgoing calls…" }} />
          </div>
        </Placeholder>
      ) : mock && error === undefined ? (
        <MockPane key={mock.saved.file} mock={mock} />
      ) : (
        <Awaited what={files ? 'the mock' : 'the mocks'} error={error} reload={refresh} />
      )}
      {dialog === 'record' && <RecordDialog />}
    </ListScreen>
  )
}
