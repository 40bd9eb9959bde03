import { LoaderCircle, Play, Plug } from 'lucide-react'
import { useState } from 'react'
import logo from '../../../resources/icon.svg'
import type { Inventory } from '../../shared/clients.ts'
import { plural } from '../../shared/format.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { addFile, addFolder, connectEverything, openSnippet } from '../connect/actions.ts'
import { countOf } from '../connect/group-switch.tsx'
import { entriesOf, groupsOf, isAwaited, listed, readersOf, tally } from '../connect/inventory.ts'
import { RestartAdvice } from '../connect/restart-advice.tsx'
import { loadClients, useClients } from '../connect/state.ts'
import { addRemote } from '../routes/actions.ts'
import { importRecording } from '../share/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { attempt } from '../state/toast.ts'
import './first-run.css'

function NextStep({ inventory: { clients, files } }: { inventory: Inventory }) {
  const { connected, connectable } = tally(files)
  const waiting = files.filter(({ servers }) => servers.some(isAwaited))
  return (
    <>
      {waiting.length > 0 && (
        <div className="restart" role="status">
          <h3>Restart, and the first call will appear here</h3>
          <RestartAdvice clients={readersOf(waiting, clients)} />
        </div>
      )}
      <div className="first-run-next">
        {connectable > 0 && (
          <button type="button" className="button primary large" onClick={connectEverything.run}>
            <Plug />
            Connect {plural(connectable, connected > 0 ? 'more server' : 'server')}
          </button>
        )}
        <span className="soft grow">
          {connectable > 0
            ? 'You see the change first, and can undo it.'
            : connected === 0 &&
              'None has a server to connect. Add one to a client, and it will appear here.'}
        </span>
        <button type="button" className="link" onClick={() => showScreen('connect')}>
          {connectable > 0 ? 'Choose servers' : 'See the details'}
        </button>
      </div>
    </>
  )
}

function FoundClients({ inventory }: { inventory: Inventory }) {
  if (inventory.files.length === 0)
    return (
      <div className="card first-run-none">
        <h2>No client's config was found</h2>
        <p className="soft">
          Sluice looked for {listed(inventory.clients.map(({ title }) => title))}. Add a server to one of them
          and it will appear here, or say where to look.
        </p>
        <div className="button-row">
          <ActionButton action={addFolder} />
          <ActionButton action={addFile} />
          <ActionButton action={openSnippet} />
        </div>
      </div>
    )
  return (
    <>
      <ul className="card first-run-clients" aria-label="Clients found">
        {groupsOf(inventory).map(({ title, files }) => (
          <li key={title}>
            <span className="strong">{title}</span>
            <span className="faint clipped">
              {entriesOf(files)
                .map(({ name }) => name)
                .join(', ')}
            </span>
            <span className="soft">{countOf(files)}</span>
          </li>
        ))}
      </ul>
      <NextStep inventory={inventory} />
    </>
  )
}

export function FirstRun() {
  const { inventory, error } = useClients()
  const [starting, setStarting] = useState(false)

  const startDemo = () => {
    setStarting(true)
    attempt(rpc.call('demo.start', {}).finally(() => setStarting(false)))
  }

  return (
    <div className="scroller centred">
      <div className="page first-run">
        <img src={logo} alt="" width={56} height={56} />
        <h1>See what your MCP servers are doing</h1>
        <p className="lead">
          Sluice sits between a client and its servers and records every call, byte for byte. Nothing leaves
          this machine.
        </p>
        <div className="first-run-connect">
          {inventory ? (
            <FoundClients inventory={inventory} />
          ) : (
            <Awaited what="the clients" error={error} reload={loadClients} />
          )}
        </div>
        <div className="first-run-other">
          <div className="grow">
            <h2>Just looking?</h2>
            <p className="soft">A real client and small real servers, with slow, failing and image calls.</p>
          </div>
          <button
            type="button"
            className={inventory?.files.length === 0 ? 'button primary' : 'button'}
            disabled={starting}
            onClick={startDemo}
          >
            {starting ? <LoaderCircle className="spinning" /> : <Play />}
            Start the demo
          </button>
        </div>
        <div className="first-run-other">
          <div className="grow">
            <h2>Does your client need a URL?</h2>
            <p className="soft">A route gives a remote server a local one, and signs in for you.</p>
          </div>
          <ActionButton action={addRemote} />
        </div>
        <div className="first-run-other">
          <div className="grow">
            <h2>Were you sent a recording?</h2>
            <p className="soft">Drop it anywhere in this window.</p>
          </div>
          <ActionButton action={importRecording} />
        </div>
        <p className="first-run-waiting soft">
          <span className="dot" data-live /> Listening for the first call.
        </p>
      </div>
    </div>
  )
}
