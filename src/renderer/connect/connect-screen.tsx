import { SearchX } from 'lucide-react'
import { useEffect } from 'react'
import type { ClientInfo, Inventory } from '../../shared/clients.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Facts } from '../components/facts.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { PageScreen } from '../components/screen.tsx'
import { connectEverything, disconnectEverything, lookAgain, openSnippet } from './actions.ts'
import { ClientCard } from './client-card.tsx'
import './connect.css'
import { countOf, GroupSwitch } from './group-switch.tsx'
import { groupsOf, listed, readersOf } from './inventory.ts'
import { Places } from './places.tsx'
import { loadClients, useClients } from './state.ts'

function OutOfReach({ clients }: { clients: ClientInfo[] }) {
  const facts = clients
    .filter(({ outOfReach }) => outOfReach.length > 0)
    .map(
      ({ title, outOfReach }) => [title, outOfReach.map((reason) => <p key={reason}>{reason}</p>)] as const,
    )
  if (facts.length === 0) return null
  return (
    <section className="connect-section" aria-label="What cannot be captured">
      <h2>What cannot be captured</h2>
      <Facts facts={Object.fromEntries(facts)} />
    </section>
  )
}

function Clients({ inventory }: { inventory: Inventory }) {
  const { clients, files, places } = inventory
  const found = readersOf(files, clients)
  const absent = clients.filter((client) => !found.includes(client)).map(({ title }) => title)
  return (
    <PageScreen
      title="Connect"
      className="connect"
      intro="A connected server runs through Sluice. You see each change to a config before it is made, and can undo it here."
      controls={
        <>
          <IconButton action={lookAgain} />
          <ActionButton action={disconnectEverything} />
        </>
      }
    >
      {files.length > 0 ? (
        <div className="all-servers">
          <GroupSwitch
            label="Connect all servers"
            files={files}
            onChange={(on) => (on ? connectEverything : disconnectEverything).run()}
          />
          <span className="strong grow">All servers</span>
          <span className="soft">{countOf(files)}</span>
        </div>
      ) : (
        <div className="card no-clients">
          <Placeholder icon={SearchX} title="No client's config was found">
            <p>
              Add a server to your client and it will appear here. If its config is somewhere else, add it
              below.
            </p>
          </Placeholder>
        </div>
      )}
      {groupsOf(inventory).map((group) => (
        <ClientCard key={group.title} {...group} />
      ))}
      {absent.length > 0 && <p className="absent faint">No config found for {listed(absent)}.</p>}
      <Places places={places} />
      <section className="connect-section" aria-label="Any other client">
        <header>
          <div className="grow">
            <h2>Any other client</h2>
            <p className="soft">Give a server's command or URL, and get an entry to paste.</p>
          </div>
          <ActionButton action={openSnippet} />
        </header>
      </section>
      <OutOfReach clients={found} />
    </PageScreen>
  )
}

export function ConnectScreen() {
  const { inventory, error } = useClients()
  // A client may have been installed since the last look.
  useEffect(loadClients, [])
  return inventory ? (
    <Clients inventory={inventory} />
  ) : (
    <Awaited what="the clients" error={error} reload={loadClients} />
  )
}
