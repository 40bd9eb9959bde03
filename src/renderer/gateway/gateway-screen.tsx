import { Merge, Plug } from 'lucide-react'
import { useEffect } from 'react'
import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { ListScreen } from '../components/screen.tsx'
import { addRemote } from '../routes/actions.ts'
import { showScreen } from '../state/navigation.ts'
import './gateway.css'
import { HostBanners, HostBar } from './host-bar.tsx'
import { OptionsDialog } from './options-dialog.tsx'
import { ScriptPane } from './script-pane.tsx'
import { Sidebar } from './sidebar.tsx'
import { SnippetDialog } from './snippet-dialog.tsx'
import { followSetup, loadGateway, survey, useGateway } from './state.ts'
import { TokenSaving } from './token-saving.tsx'
import { ToolsDialog } from './tools-dialog.tsx'

const PURPOSE =
  'The gateway puts many servers behind one entry. An agent sees five tools, and calls the rest from Lua scripts. Each call is still recorded and judged by policy.'

function NoServers({ candidates, file, isEditable }: GatewaySetup) {
  if (!isEditable)
    return (
      <Placeholder icon={Merge} title="The setup cannot be read">
        <p>Sluice leaves the file as it is.</p>
        <button type="button" className="button" onClick={loadGateway}>
          Try again
        </button>
      </Placeholder>
    )
  if (candidates.length > 0)
    return (
      <Placeholder icon={Merge} title="Choose servers for the gateway">
        <p>{PURPOSE}</p>
        <p>Turn on the servers that it should have. None runs until you start it.</p>
      </Placeholder>
    )
  return (
    <Placeholder icon={Merge} title="No servers for the gateway yet">
      <p>{PURPOSE}</p>
      <p>
        Its servers come from your clients' configs and your routes. You can also write them in{' '}
        <code>{file}</code>.
      </p>
      <div className="button-row">
        <ActionButton
          look="primary"
          action={{ label: 'Find clients', icon: Plug, run: () => showScreen('connect') }}
        />
        <ActionButton action={addRemote} />
      </div>
    </Placeholder>
  )
}

export function GatewayScreen() {
  const { setup, status, error, dialog } = useGateway()
  useEffect(followSetup, [])
  // Only a gateway that the user has started has servers.
  const needsSurvey = status?.state === 'running' && status.servers.some(({ state }) => state === 'idle')
  useEffect(() => {
    if (needsSurvey) survey()
  }, [needsSurvey])

  if (!setup || !status) return <Awaited what="the gateway" error={error} reload={loadGateway} />
  const chosen = dialog?.kind === 'tools' && setup.servers.find(({ name }) => name === dialog.server)
  return (
    <ListScreen title="Gateway" wide list={<Sidebar setup={setup} hosted={status.servers} />}>
      <div className="stack">
        <HostBar setup={setup} status={status} />
        <HostBanners setup={setup} status={status} />
        {setup.servers.length === 0 && status.servers.length === 0 ? (
          <NoServers {...setup} />
        ) : (
          <>
            <TokenSaving status={status} />
            <ScriptPane servers={status.servers} />
          </>
        )}
      </div>
      {dialog?.kind === 'options' && <OptionsDialog setup={setup} />}
      {dialog?.kind === 'snippet' && <SnippetDialog file={setup.file} status={status} />}
      {chosen && <ToolsDialog server={chosen} />}
    </ListScreen>
  )
}
